package dev.ratelimit.spring.redis;

import static dev.ratelimit.testing.RedisProcess.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Factories that an application builds by hand. */
class SpringRedisConnectorsTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    @Test
    void findsThePrimaryInAStaticListAndAgainWhenTheRolesChange() {
        RedisProcess second = fleet.own(RedisProcess.start());
        RedisProcess first = fleet.own(RedisProcess.start("--replicaof", HOST, "" + second.port()));
        RedisStaticMasterReplicaConfiguration servers = new RedisStaticMasterReplicaConfiguration(HOST, first.port());
        servers.addNode(HOST, second.port());
        fleet.add(Factories.connector(fleet, new LettuceConnectionFactory(servers)));
        fleet.load();
        fleet.assertNoOutage();

        second.freeze();
        fleet.awaitOutage();
        first.commands().replicaofNoOne();
        fleet.assertRecovers();
        fleet.assertOneOutage("no answer");
    }

    @Test
    void usesAPasswordThatTheApplicationRotated() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        redis.commands().configSet("requirepass", "new");
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(HOST, redis.port());
        server.setPassword("old");
        fleet.add(Factories.connector(fleet, new LettuceConnectionFactory(server)));
        server.setPassword("new");
        fleet.assertRecovers();
        fleet.assertOneOutage("WRONGPASS");
    }

    @Test
    void aSubclassedFactoryThatReplaysAfterReconnectingStillChargesOnce() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        TcpProxy proxy = fleet.own(new TcpProxy(redis.port()));
        assertChargesOnce(proxy, Factories.connector(fleet, new LettuceConnectionFactory(HOST, proxy.port()) {}));
    }

    @Test
    @Tag("slow")
    void jedisRetryingOnAClusterStillChargesOnce() {
        int port = RedisProcess.freePort();
        TcpProxy proxy = fleet.own(new TcpProxy(port));
        RedisProcess node = fleet.own(RedisProcess.start(
                port,
                "--cluster-enabled",
                "yes",
                "--cluster-announce-ip",
                HOST,
                "--cluster-announce-port",
                "" + proxy.port()));
        node.run("CLUSTER ADDSLOTSRANGE 0 16383");
        Waits.eventually().until(() -> node.commands().clusterInfo().contains("cluster_state:ok"));
        RedisClusterConfiguration cluster = new RedisClusterConfiguration(List.of(HOST + ":" + proxy.port()));
        assertChargesOnce(proxy, Factories.connector(fleet, new JedisConnectionFactory(cluster)));
    }

    @Test
    @Tag("slow")
    void callsThatHangInJedisHoldFewOfTheApplicationsConnections() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        TcpProxy proxy = fleet.own(new TcpProxy(redis.port()));
        JedisClientConfiguration patient = JedisClientConfiguration.builder()
                .readTimeout(Duration.ofMinutes(1))
                .build();
        fleet.add(Factories.connector(
                fleet, new JedisConnectionFactory(new RedisStandaloneConfiguration(HOST, proxy.port()), patient)));
        fleet.load();
        proxy.silent(true);
        Waits.eventually().until(() -> proxy.connections() == 3);
        Waits.pause(Duration.ofSeconds(3));
        assertThat(proxy.connections()).isEqualTo(3);

        proxy.silent(false);
        proxy.hangUp();
        fleet.assertRecovers();
    }

    /** Jedis rereads the slots after two timeouts of 2 s, and gives up on a call after 10 s. */
    @Test
    @Tag("slow")
    void jedisFindsTheSuccessorOfAPrimaryThatFellSilent() {
        RedisCluster cluster = fleet.own(new RedisCluster(3, true));
        List<String> nodes =
                cluster.uris().stream().map(uri -> HOST + ":" + uri.getPort()).toList();
        fleet.add(
                Factories.connector(fleet, new JedisConnectionFactory(new RedisClusterConfiguration(nodes))),
                store -> store.shards(3));
        fleet.load();

        cluster.node(0).freeze();
        fleet.awaitOutage();
        cluster.awaitPromotion();

        fleet.assertRecoversWithin(Duration.ofSeconds(20));
    }

    @Test
    @Tag("slow")
    void callsThatSleepBetweenTheClientsRetriesDoNotDelayRecovery() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        AtomicBoolean backsOff = new AtomicBoolean();
        AtomicInteger sleepers = new AtomicInteger();
        fleet.add(Factories.connector(
                fleet, new JedisConnectionFactory(new RedisStandaloneConfiguration(HOST, redis.port())) {
                    @Override
                    public RedisConnection getConnection() {
                        if (backsOff.get()) {
                            sleepers.incrementAndGet();
                            Waits.pause(Duration.ofMinutes(1));
                        }
                        return super.getConnection();
                    }
                }));
        fleet.load();
        backsOff.set(true);
        Waits.eventually().until(() -> sleepers.get() >= 3);

        backsOff.set(false);
        fleet.assertRecovers();
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource({"jedis-, lettuce.LettuceConnectionFactory", "lettuce-core-, jedis.JedisConnectionFactory"})
    @Tag("slow")
    void worksWithOneClientOnTheClassPath(String absentJar, String factory, @TempDir Path directory)
            throws IOException {
        List<String> all = List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
        List<String> kept = all.stream()
                .filter(entry -> !Path.of(entry).getFileName().toString().startsWith(absentJar))
                .toList();
        assertThat(kept).hasSize(all.size() - 1);
        RedisProcess redis = fleet.own(RedisProcess.start());
        Path output = directory.resolve("output.txt");
        Process java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        String.join(File.pathSeparator, kept),
                        Application.class.getName(),
                        factory,
                        "" + redis.port())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        fleet.<AutoCloseable>own(java::destroyForcibly);

        assertThat(java.onExit()).succeedsWithin(Duration.ofMinutes(1));
        assertThat(redis.commands().keys("*:payments:*"))
                .as(Files.readString(output))
                .hasSize(1);
    }

    /** Makes one request through the named factory, to the given port. */
    static final class Application {
        private Application() {}

        public static void main(String[] args) throws Exception {
            Object factory = Class.forName("org.springframework.data.redis.connection." + args[0])
                    .getConstructor(RedisStandaloneConfiguration.class)
                    .newInstance(new RedisStandaloneConfiguration(HOST, Integer.parseInt(args[1])));
            ((InitializingBean) factory).afterPropertiesSet();
            try (RedisStore store = RedisStore.builder(SpringRedisConnectors.from((RedisConnectionFactory) factory))
                    .timeout(Duration.ofSeconds(10))
                    .build()) {
                RateLimiter.builder(store)
                        .policy(Policy.of("payments", "1/h"))
                        .build()
                        .tryAcquire("payments", "a");
            } finally {
                ((DisposableBean) factory).destroy();
            }
        }
    }

    private void assertChargesOnce(TcpProxy proxy, ScriptConnector connector) {
        RateLimiter limiter = fleet.add(connector, Policy.of("marked", "10/366d"));
        proxy.loseReplyTo("marked", true);
        assertThat(limiter.tryAcquire("marked", "unlucky").remaining()).isEqualTo(9);
        fleet.assertNoOutage();
        assertThat(limiter.peek("marked", "unlucky").remaining()).isEqualTo(9);
    }
}

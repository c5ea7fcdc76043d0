package dev.ratelimit.spring.redis;

import static dev.ratelimit.testing.RedisProcess.HOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.ClientOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** From {@code spring.data.redis.*} to decisions on that Redis. */
class BootPropertiesTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    /** On Spring Data Redis with the client "lettuce" or "jedis", or with "none" on the properties alone. */
    static ApplicationContextRunner application(String client, String... redisProperties) {
        ApplicationContextRunner application = new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(SslAutoConfiguration.class, RateLimitAutoConfiguration.class))
                .withPropertyValues(
                        "spring.application.name=shop",
                        "ratelimit.policies.p.limit=2/h",
                        "spring.data.redis.host=" + HOST)
                .withPropertyValues(Stream.of(redisProperties)
                        .map(property -> "spring.data.redis." + property)
                        .toArray(String[]::new));
        return client.equals("none")
                ? application
                : application
                        .withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
                        .withPropertyValues("spring.data.redis.client-type=" + client);
    }

    static void assertDecidesOnRedis(AssertableApplicationContext context) {
        RateLimiter limiter = context.getBean(RateLimiter.class);
        assertThat(Fleet.admitted(limiter, "p", "caller-" + System.nanoTime(), 3))
                .isEqualTo(2);
        assertThat(limiter.storeStatus().degradedDecisions()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void userPasswordDatabaseAndClientName(String client) {
        RedisProcess redis = withUsers();
        application(client, "port=" + redis.port(), "username=shop", "password=p@ss", "database=3", "client-name=till")
                .run(context -> {
                    assertDecidesOnRedis(context);
                    assertThat(redis.commands().clientList().lines().filter(line -> line.contains("name=till")))
                            .isNotEmpty()
                            .allMatch(line -> line.contains("db=3") && line.contains("user=shop"));
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "none"})
    void aPasswordAloneAUserAloneAndAUrl(String client) {
        RedisProcess redis = withUsers();
        application(client, "port=" + redis.port(), "password=plain").run(BootPropertiesTest::assertDecidesOnRedis);
        application(client, "port=" + redis.port(), "username=trusted").run(BootPropertiesTest::assertDecidesOnRedis);
        application(client, "url=redis://shop:p%40ss@" + HOST + ":" + redis.port() + "/5")
                .run(BootPropertiesTest::assertDecidesOnRedis);
        application(client, "url=redis://:plain@" + HOST + ":" + redis.port() + "/6", "password=ignored", "database=7")
                .run(BootPropertiesTest::assertDecidesOnRedis);
        application(client, "port=" + redis.port(), "username=shop", "password=p@ss", "database=8")
                .run(BootPropertiesTest::assertDecidesOnRedis);
        assertThat(redis.commands().info("keyspace"))
                .contains("db5:", "db6:", "db8:")
                .doesNotContain("db7:");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis", "none"})
    @Tag("slow")
    void tlsWithABundleAndNotWithAnUntrustedCertificate(String client, @TempDir Path directory) throws Exception {
        Path certificate = directory.resolve("redis.crt");
        Path key = directory.resolve("redis.key");
        selfSign(directory.resolve("redis.p12"), certificate, key);
        int port = RedisProcess.freePort();
        fleet.own(RedisProcess.start(
                "--tls-port",
                "" + port,
                "--tls-cert-file",
                "" + certificate,
                "--tls-key-file",
                "" + key,
                "--tls-ca-cert-file",
                "" + certificate));

        application(client, "port=" + port, "ssl.bundle=redis")
                .withPropertyValues(
                        "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate,
                        "spring.ssl.bundle.pem.redis.keystore.certificate=file:" + certificate,
                        "spring.ssl.bundle.pem.redis.keystore.private-key=file:" + key)
                .run(BootPropertiesTest::assertDecidesOnRedis);
        application(client, "port=" + port, "ssl.enabled=true")
                .run(context ->
                        assertThat(fleet.log()).singleElement().asString().contains("certification path"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis", "none"})
    @Tag("slow")
    void sentinelWithItsOwnPasswordThroughAFailover(String client) {
        RedisSentinels servers = fleet.own(new RedisSentinels());
        servers.sentinels.forEach(sentinel -> sentinel.run("ACL SETUSER watcher on >lookout allchannels +@all"));
        application(
                        client,
                        "database=1",
                        "sentinel.master=" + RedisSentinels.NAME,
                        "sentinel.username=watcher",
                        "sentinel.password=lookout",
                        "sentinel.nodes=" + addresses(servers.sentinels))
                .run(context -> {
                    assertDecidesOnRedis(context);
                    assertThat(servers.primary.commands().info("keyspace")).contains("db1:");
                    assertThat(servers.sentinels)
                            .anyMatch(
                                    sentinel -> sentinel.commands().clientList().contains("user=watcher"));
                    servers.primary.close();
                    servers.awaitPromotion();
                    assertRecovers(context);
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis", "none"})
    @Tag("slow")
    void aClusterWithAnAclUserThroughAFailover(String client) {
        RedisCluster cluster = fleet.own(new RedisCluster(3, true));
        List<RedisProcess> nodes = Stream.of(0, 1, 2, 3).map(cluster::node).toList();
        nodes.forEach(node -> node.run("ACL SETUSER shop on >p@ss ~* +@all"));
        nodes.forEach(node -> node.commands().configSet("masterauth", "plain"));
        nodes.forEach(node -> node.commands().configSet("requirepass", "plain"));
        application(client, "username=shop", "password=p@ss", "cluster.nodes=" + addresses(nodes.subList(0, 2)))
                .withPropertyValues("ratelimit.redis.shards=3")
                .run(context -> {
                    assertDecidesOnRedis(context);
                    assertThat(nodes.subList(0, 3))
                            .allMatch(node -> node.commands().dbsize() > 0);
                    cluster.node(0).close();
                    cluster.awaitPromotion();
                    assertRecovers(context);
                });
    }

    @Test
    void withReadFromTheHostMayBeAnyNode() {
        RedisProcess primary = fleet.own(RedisProcess.start());
        RedisProcess replica = fleet.own(RedisProcess.start("--replicaof", HOST, "" + primary.port()));
        primary.run("ACL SETUSER narrow on nopass ~* +@all -role");
        ApplicationContextRunner application = application("lettuce", "lettuce.read-from=replica-preferred");

        application
                .withPropertyValues("spring.data.redis.port=" + replica.port())
                .run(BootPropertiesTest::assertDecidesOnRedis);
        application
                .withPropertyValues("spring.data.redis.port=" + primary.port())
                .run(BootPropertiesTest::assertDecidesOnRedis)
                .withPropertyValues("spring.data.redis.username=narrow")
                .run(BootPropertiesTest::assertDecidesOnRedis);
    }

    @Test
    void theApplicationsClientIsNeitherChangedNorUsed() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        application("lettuce", "port=" + redis.port(), "timeout=7s").run(context -> {
            assertDecidesOnRedis(context);
            LettuceConnectionFactory factory = context.getBean(LettuceConnectionFactory.class);
            ClientOptions options = factory.getRequiredNativeClient().getOptions();
            assertThat(options)
                    .isSameAs(
                            factory.getClientConfiguration().getClientOptions().orElseThrow());
            assertThat(options.isAutoReconnect()).isTrue();
            assertThat(redis.commands().clientList().lines())
                    .as("the store's and this one")
                    .hasSize(2);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void theStoreStopsAndStartsWithTheContextAndLeavesNothingBehind(String client) {
        RedisProcess redis = fleet.own(RedisProcess.start());
        assertThat(redis.commands().dbsize()).isZero();
        Set<Thread> before = Set.copyOf(redisThreads());
        application(client, "port=" + redis.port()).run(context -> {
            assertDecidesOnRedis(context);
            context.stop();
            assertThat(redis.commands().keys("*instances")).isEmpty();
            context.start();
            assertDecidesOnRedis(context);
            assertThat(redis.commands().keys("*instances")).hasSize(1);
            assertThat(redisThreads()).anyMatch(thread -> !before.contains(thread));
        });

        assertThat(redis.commands().keys("*instances")).isEmpty();
        assertThat(fleet.log()).isEmpty();
        Waits.eventually().untilAsserted(() -> assertThat(before).containsAll(redisThreads()));
        Waits.eventually().until(() -> redis.commands().clientList().lines().count() == 1);
    }

    private static void assertRecovers(AssertableApplicationContext context) {
        RateLimiter limiter = context.getBean(RateLimiter.class);
        Waits.within(Fleet.RECOVERY)
                .until(() -> limiter.storeStatus().outages() > 0
                        && limiter.storeStatus().up());
        assertThat(limiter.tryAcquire("p", "after").degraded()).isFalse();
    }

    private static List<Thread> redisThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("(ratelimit|lettuce)-.*"))
                .toList();
    }

    private RedisProcess withUsers() {
        RedisProcess redis = fleet.own(RedisProcess.start());
        redis.run("ACL SETUSER shop on >p@ss ~* +@all");
        redis.run("ACL SETUSER trusted on nopass ~* +@all");
        redis.commands().configSet("requirepass", "plain");
        return redis;
    }

    private static String addresses(List<RedisProcess> servers) {
        return servers.stream().map(server -> HOST + ":" + server.port()).collect(Collectors.joining(","));
    }

    private static void selfSign(Path store, Path certificate, Path key) throws IOException, GeneralSecurityException {
        String password = "changeit";
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-alias",
                        "redis",
                        "-keyalg",
                        "RSA",
                        "-dname",
                        "CN=redis",
                        "-ext",
                        "san=ip:" + HOST,
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        password)
                .start();
        assertThat(keytool.onExit().join().exitValue()).isZero();
        KeyStore keys = KeyStore.getInstance(store.toFile(), password.toCharArray());
        writePem(certificate, "CERTIFICATE", keys.getCertificate("redis").getEncoded());
        writePem(
                key, "PRIVATE KEY", keys.getKey("redis", password.toCharArray()).getEncoded());
    }

    private static void writePem(Path file, String type, byte[] content) throws IOException {
        Files.write(
                file,
                List.of(
                        "-----BEGIN " + type + "-----",
                        Base64.getMimeEncoder().encodeToString(content),
                        "-----END " + type + "-----"));
    }
}

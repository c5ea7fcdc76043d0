package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The ACL that docs/redis.md gives, read from that page. */
class AclTest {
    private static final Pattern SCRIPT_COMMAND = Pattern.compile("(?:call\\(|\\{ |and |or )'([A-Z]+)'");

    @RegisterExtension
    final Fleet fleet = new Fleet();

    @Test
    void isEnoughForEveryOperation() throws IOException {
        RedisProcess redis = fleet.own(RedisProcess.start());
        redis.run(documentedAcl());
        redis.run("ACL SETUSER default off");
        RedisURI uri = RedisURI.builder(asLimiter(redis)).withDatabase(2).build();
        RateLimiter limiter = fleet.add(LettuceConnector.create(uri), store -> store.timeout(Duration.ofSeconds(10)));

        for (Algorithm algorithm : Algorithm.values()) {
            String name = algorithm.toString();
            limiter.addPolicy(Policy.named(name)
                    .limit("5/h")
                    .algorithm(algorithm)
                    .count(Count.FAILURES)
                    .ban(Duration.ofHours(1))
                    .build());
            for (int i = 0; i < 20; i++) {
                Decision attempt = limiter.attempt(List.of(Charge.of(name, "a", 1)));
                limiter.finish(attempt, i % 2 == 0 ? Ending.FAILURE : Ending.SUCCESS);
            }
            assertThat(limiter.tryAcquire(name, "a").allowed()).isFalse();
            assertThat(limiter.reset(name, "a")).isTrue();
        }
        limiter.overrides().setMode(Fleet.ROOMY, Mode.SHADOW, Duration.ofHours(1));
        assertThat(limiter.overrides()
                        .remove(limiter.overrides()
                                .setLimit(Fleet.TIGHT, Limit.parseAll("1/h"), null)
                                .id()))
                .isTrue();
        assertThat(limiter.resetAll()).isTrue();
        fleet.assertExact();
        fleet.store(0).close();
        fleet.assertNoOutage();
    }

    @Test
    void needsNoTimeOnAClientClock() throws IOException {
        RedisProcess redis = fleet.own(RedisProcess.start());
        redis.run(documentedAcl() + " -time");
        RedisURI uri = asLimiter(redis);
        fleet.add(
                LettuceConnector.create(uri),
                store -> store.clientClock(new TestClock()).timeout(Duration.ofSeconds(10)));
        fleet.assertExact();
    }

    @Test
    @Tag("slow")
    void isEnoughOnAClusterAlsoWhileASlotMoves() throws IOException {
        RedisCluster cluster = fleet.own(new RedisCluster(2, false));
        cluster.node(0).run(documentedAcl() + " +cluster|slots +asking");
        cluster.node(1).run(documentedAcl() + " +cluster|slots +asking");
        RateLimiter limiter = fleet.add(LettuceConnector.builder().toCluster(List.of(asLimiter(cluster.node(0)))));
        RedisCluster.SlotMove move = cluster.beginMove();
        move.moveKeys();
        // With none of its keys left on the old node, the call is sent on with ASKING, and waits there.
        CompletableFuture<Decision> first = limiter.tryAcquireAsync(Fleet.TIGHT, "a");
        Waits.eventually()
                .until(() -> cluster.node(0).commands().info("commandstats").contains("asking")
                        || cluster.node(1).commands().info("commandstats").contains("asking"));
        move.finish();
        assertThat(first.join().allowed()).isTrue();
        assertThat(Fleet.admitted(limiter, Fleet.TIGHT, "a", 30)).isEqualTo(Fleet.TIGHT_LIMIT - 1);
        fleet.assertNoOutage();
    }

    @Test
    void isEnoughThroughASentinelAndInAListOfServers() throws IOException {
        RedisProcess redis = fleet.own(RedisProcess.start());
        redis.run(documentedAcl() + " +role");
        RedisProcess sentinel = fleet.own(RedisProcess.sentinel(
                "sentinel monitor limits " + RedisProcess.HOST + " " + redis.port() + " 1",
                "user ratelimit on >secret +sentinel|get-master-addr-by-name"));
        fleet.add(LettuceConnector.builder().toPrimaryAmong(List.of(asLimiter(redis))));
        fleet.add(LettuceConnector.create(RedisURI.builder()
                .withSentinel(asLimiter(sentinel))
                .withSentinelMasterId("limits")
                .withAuthentication("ratelimit", "secret")
                .build()));
        fleet.assertExact();
    }

    /** Also the commands on paths that are seldom taken, and none to spare. */
    @Test
    void grantsJustTheCommandsThatTheScriptsHold() throws IOException {
        Set<String> used = new HashSet<>(Set.of("+eval", "+evalsha", "+select", "+ping"));
        try (Stream<Path> scripts = Files.list(Path.of("src/main/resources/dev/ratelimit/redis/script"))) {
            for (Path script : scripts.toList()) {
                SCRIPT_COMMAND
                        .matcher(Files.readString(script))
                        .results()
                        .forEach(command -> used.add("+" + command.group(1).toLowerCase(Locale.ROOT)));
            }
        }
        assertThat(used.remove("+info")).as("tried, but not needed").isTrue();
        assertThat(Arrays.stream(documentedAcl().split(" ")).filter(rule -> rule.startsWith("+")))
                .containsExactlyInAnyOrderElementsOf(used);
    }

    private static RedisURI asLimiter(RedisProcess server) {
        return RedisURI.builder(server.uri())
                .withAuthentication("ratelimit", "secret")
                .build();
    }

    private static String documentedAcl() throws IOException {
        return Files.readAllLines(Path.of("../docs/redis.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .findFirst()
                .orElseThrow();
    }
}

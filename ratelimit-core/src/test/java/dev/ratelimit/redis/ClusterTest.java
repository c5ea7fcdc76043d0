package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.ROOMY;
import static dev.ratelimit.testing.Fleet.ROOMY_LIMIT;
import static dev.ratelimit.testing.Fleet.TIGHT;
import static dev.ratelimit.testing.Fleet.TIGHT_LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Load;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ClusterTest {
    private static final int SHARDS = 6;

    @RegisterExtension
    final Fleet fleet = new Fleet();

    @Test
    void spreadsCallersEvenlyAndResetsThemOnEveryNode() {
        RedisCluster cluster = fleet.own(new RedisCluster(3, false));
        RateLimiter limiter = addInstance(cluster.uris(), SHARDS);
        IntStream.range(0, 3000).forEach(i -> limiter.tryAcquire(TIGHT, "user-" + i));
        List<Integer> nodes = List.of(0, 1, 2);

        assertThat(nodes)
                .allSatisfy(i ->
                        assertThat(cluster.node(i).commands().keys("*tight*")).hasSizeBetween(900, 1100));
        assertThat(limiter.resetAll(TIGHT)).isTrue();
        assertThat(nodes)
                .allSatisfy(i ->
                        assertThat(cluster.node(i).commands().keys("*tight*")).isEmpty());
        fleet.assertNoOutage();
    }

    /** The only seed is the node that fails, so the way to its replica must have been learnt before. */
    @ParameterizedTest(name = "frozen: {0}")
    @ValueSource(booleans = {false, true})
    void keepsTheOtherShardsExactWhileAPrimaryIsReplaced(boolean frozen) {
        RedisCluster cluster = fleet.own(new RedisCluster(3, true));
        List<RedisURI> seed = List.of(cluster.node(0).uri());
        List<RateLimiter> instances = List.of(addInstance(seed, SHARDS), addInstance(seed, SHARDS));
        String safe = callerOutside(cluster, instances.get(0));
        Load all = fleet.load();
        Load elsewhere =
                fleet.own(new Load(instances, Duration.ofMillis(50), (limiter, n) -> limiter.tryAcquire(ROOMY, safe)));
        // Requests that come to a sound shard with almost no time left must not make it look silent.
        fleet.own(new Load(
                instances,
                Duration.ofMillis(20),
                (limiter, n) -> limiter.peek(List.of(Charge.of(ROOMY, "caller-" + n, 1), Charge.of(ROOMY, safe, 1)))));

        if (frozen) {
            cluster.node(0).freeze();
        } else {
            cluster.node(0).close();
        }
        fleet.awaitOutage();
        cluster.awaitPromotion();
        fleet.assertRecovers();

        elsewhere.close();
        assertThat(all.degraded()).isPositive();
        assertThat(elsewhere.degraded()).isZero();
        assertThat(instances.get(0).peek(ROOMY, safe).remaining())
                .isEqualTo(Math.max(0, ROOMY_LIMIT - elsewhere.exact()));
        assertThat(instances)
                .allSatisfy(
                        limiter -> assertThat(limiter.storeStatus().outages()).isEqualTo(SHARDS / 3));
    }

    @Test
    void followsAFailoverByHandWithoutAnOutage() {
        RedisCluster cluster = fleet.own(new RedisCluster(3, true));
        addInstance(cluster.uris(), SHARDS, Duration.ofSeconds(5));
        Load load = fleet.load();
        cluster.node(3).commands().clusterFailover(false);
        cluster.awaitPromotion();
        load.awaitMore(200);
        fleet.assertExact();
        fleet.assertNoOutage();
    }

    @Test
    void losesNoChargeWhileASlotMovesUnderLoad() {
        RedisCluster cluster = fleet.own(new RedisCluster(2, false));
        RateLimiter limiter = addInstance(cluster.uris(), 1, Duration.ofSeconds(5));
        Load load = fleet.own(new Load(
                List.of(limiter),
                Duration.ofMillis(2),
                (instance, n) -> instance.tryAcquire(ROOMY, "caller-" + n % 200)));
        for (int i = 0; i < 4; i++) {
            load.awaitMore(200);
            cluster.beginMove().finish();
        }
        load.close();

        fleet.assertNoOutage();
        assertThat(IntStream.range(0, 200)
                        .mapToLong(i ->
                                ROOMY_LIMIT - limiter.peek(ROOMY, "caller-" + i).remaining())
                        .sum())
                .isEqualTo(load.exact());
    }

    @Test
    void waitsOutAShortMove() {
        RedisCluster cluster = fleet.own(new RedisCluster(2, false));
        RateLimiter limiter = addInstance(cluster.uris(), 1, Duration.ofSeconds(20));
        limiter.tryAcquire(TIGHT, "moved");
        RedisCluster.SlotMove move = cluster.beginMove();
        move.moveKeys();

        CompletableFuture<Decision> waiting = limiter.tryAcquireAsync(TIGHT, "moved");
        Waits.pause(Duration.ofMillis(200));
        assertThat(waiting).isNotDone();
        move.finish();

        assertThat(waiting.join().remaining()).isEqualTo(TIGHT_LIMIT - 2);
        fleet.assertNoOutage();
    }

    @Test
    void takesAMoveThatOutlastsTheTimeoutAsOneOutage() {
        RedisCluster cluster = fleet.own(new RedisCluster(2, false));
        RateLimiter limiter = addInstance(cluster.uris(), 1);
        fleet.own(new Load(
                List.of(limiter),
                Duration.ofMillis(5),
                (instance, n) -> instance.tryAcquire(List.of(Charge.of(TIGHT, "a" + n, 1), Charge.of(ROOMY, "b", 1)))));
        RedisCluster.SlotMove move = cluster.beginMove();
        fleet.awaitOutage();
        Waits.pause(Duration.ofMillis(2500));
        move.finish();
        fleet.assertRecovers();
        fleet.assertOneOutage("TRYAGAIN");
    }

    /** One node with every slot refuses keys of several slots in one call, as such proxies do. */
    @Test
    void worksBehindASingleEndpoint() {
        RedisCluster cluster = fleet.own(new RedisCluster(1, false));
        RateLimiter limiter = fleet.add(LettuceConnector.create(cluster.node(0).uri()), store -> store.shards(SHARDS));
        fleet.load();
        assertThat(limiter.tryAcquire(IntStream.range(0, 50)
                                .mapToObj(i -> Charge.of(TIGHT, "user-" + i, 1))
                                .toList())
                        .allowed())
                .isTrue();
        assertThat(limiter.resetAll()).isTrue();
        fleet.assertExact();
        fleet.assertNoOutage();
    }

    @Test
    void namesTheRemedyWhenANodeIsTakenForASingleServer() {
        RedisCluster cluster = fleet.own(new RedisCluster(2, false));
        fleet.add(LettuceConnector.create(cluster.node(0).uri()), store -> store.shards(2));
        assertThat(fleet.log()).singleElement().asString().contains("MOVED", "spring.data.redis.cluster.nodes");
    }

    private static String callerOutside(RedisCluster cluster, RateLimiter limiter) {
        for (int i = 0; ; i++) {
            limiter.tryAcquire(TIGHT, "safe-" + i);
            if (!cluster.node(1).commands().keys("*tight*").isEmpty()) {
                return "safe-" + i;
            }
        }
    }

    private RateLimiter addInstance(List<RedisURI> seeds, int shards) {
        return addInstance(seeds, shards, RedisStore.DEFAULT_TIMEOUT);
    }

    private RateLimiter addInstance(List<RedisURI> seeds, int shards, Duration timeout) {
        return fleet.add(
                LettuceConnector.builder().toCluster(seeds),
                store -> store.shards(shards).timeout(timeout));
    }
}

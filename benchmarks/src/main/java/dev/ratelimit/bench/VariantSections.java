package dev.ratelimit.bench;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.spring.redis.SpringRedisConnectors;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.TestClock;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** The same limiter under other algorithms, loads and set-ups. */
final class VariantSections {
    private static final List<Tier> SPREAD = Scenario.SPREAD.tiers;
    private static final int NODES = 3;
    private static final int THREADS = ApiSections.THREADS;

    private final BenchRedis redis;

    VariantSections(BenchRedis redis) {
        this.redis = redis;
    }

    String algorithms() throws Exception {
        List<Algorithm> logAndBucket = List.of(Algorithm.TOKEN_BUCKET, Algorithm.SLIDING_LOG);
        return String.join(
                "\n",
                algorithms("Spread", List.of(Algorithm.values()), new Tier("per-key", "100_000/1000h", 100_000), 1),
                algorithms("Spread, cost 10,000", logAndBucket, new Tier("per-key", "100_000/100ms", 100_000), 10_000),
                longLog(logAndBucket));
    }

    /** Goes through the web filter's call, which unlike {@code tryAcquire} takes a leaky bucket's later turns. */
    private String algorithms(String heading, List<Algorithm> algorithms, Tier tier, long cost) throws Exception {
        try (Race race = redis.race()) {
            Traffic traffic = new Traffic(List.of(tier));
            for (Algorithm algorithm : algorithms) {
                Ours ours = race.closing(new Ours(Ours.store(redis.uri()), List.of(tier), algorithm, cost));
                race.enter(algorithm.toString(), traffic.blocking(ours::reserve, THREADS));
            }
            return Table.relativeToFirst(heading, race.run(Pace.BRIEF));
        }
    }

    /** A log has one entry for each moment, so only one thread, on a clock that moves with it, can keep it full. */
    private String longLog(List<Algorithm> algorithms) throws Exception {
        Tier tier = new Tier("per-key", "100_000/100s", 1);
        try (Race race = redis.race()) {
            for (Algorithm algorithm : algorithms) {
                TestClock clock = new TestClock();
                Ours ours =
                        race.closing(new Ours(Ours.store(redis.uri()).clientClock(clock), List.of(tier), algorithm, 1));
                Predicate<String[]> everyMillisecond = request -> {
                    clock.advance(Duration.ofMillis(1));
                    return ours.decide(request).allowed();
                };
                for (int i = 0;
                        algorithm == Algorithm.SLIDING_LOG && i < tier.limit().tokens();
                        i++) {
                    Verdicts.ALL_ADMITTED.check(1, everyMillisecond.test(tier.callers()) ? 0 : 1);
                }
                race.enter(algorithm.toString(), new Traffic(List.of(tier)).blocking(everyMillisecond, 1));
            }
            return Table.relativeToFirst("One thread, one key, 100,000 entries", race.run(Pace.BRIEF));
        }
    }

    String threads() throws Exception {
        try (Race race = redis.race()) {
            Ours ours = race.closing(new Ours(redis.uri(), SPREAD));
            race.enter("ratelimit, 64 threads", new Traffic(SPREAD).blocking(ours, THREADS));
            for (int inFlight : List.of(THREADS, 1000)) {
                race.enter(
                        "ratelimit, non-blocking, " + inFlight + " in flight",
                        new Traffic(SPREAD).nonBlocking(ours, inFlight));
            }
            enterWithGateway(race, redis.uri(), List.of(4, 16, 200));
            return Table.relativeToFirst("Spread", race.run(Pace.BRIEF));
        }
    }

    String distance() throws Exception {
        try (DelayingProxy far = new DelayingProxy(redis.uri(), Duration.ofMillis(1));
                Race race = redis.race()) {
            enterWithGateway(race, far.uri(), List.of(1, 4, THREADS));
            return Table.relativeToFirst(
                    "Spread, Redis 1 ms away", race.run(new Pace(Pace.FULL.rounds(), Pace.BRIEF.length())));
        }
    }

    /** Each has a Redis of its own, and at this limit no key expires during the race. */
    String callers() throws Exception {
        try (BenchRedis other = new BenchRedis();
                Race race = new Race(() -> redis.cpuSeconds() + other.cpuSeconds())) {
            enterWithAllStored(race, redis, 100_000);
            enterWithAllStored(race, other, 1_000_000);
            return Table.relativeToFirst("Spread", race.run(Pace.BRIEF));
        }
    }

    private static void enterWithAllStored(Race race, BenchRedis server, int callers) {
        Tier tier = new Tier("per-key", "1000/30d", callers);
        server.empty();
        Ours ours = race.closing(new Ours(server.uri(), List.of(tier)));
        int together = 100;
        Traffic.forEachNumber(
                callers / together,
                group -> ours.limiter
                        .tryAcquire(IntStream.range(group * together, (group + 1) * together)
                                .mapToObj(i -> Charge.of(tier.name(), tier.caller(i), 1))
                                .toList())
                        .orThrow());
        if (server.keyCount() < callers) {
            throw new IllegalStateException("Redis holds only " + server.keyCount() + " keys of " + callers);
        }
        race.enter(Result.figure(callers) + " callers", new Traffic(List.of(tier)).blocking(ours, THREADS));
    }

    String clients() {
        try (DelayingProxy far = new DelayingProxy(redis.uri(), Duration.ofMillis(1))) {
            return clients("Spread", redis.uri(), List.of(THREADS)) + "\n"
                    + clients("Spread, Redis 1 ms away", far.uri(), List.of(THREADS, 4));
        }
    }

    private String clients(String heading, RedisURI uri, List<Integer> threadCounts) {
        JedisConnectionFactory jedis =
                new JedisConnectionFactory(new RedisStandaloneConfiguration(uri.getHost(), uri.getPort()));
        jedis.afterPropertiesSet();
        try (Race race = redis.race()) {
            Traffic traffic = new Traffic(SPREAD);
            Ours onLettuce = race.closing(new Ours(uri, SPREAD));
            Ours onJedis = race.closing(
                    new Ours(Ours.store(SpringRedisConnectors.from(jedis)), SPREAD, Algorithm.TOKEN_BUCKET, 1));
            for (int threads : threadCounts) {
                race.enter("Lettuce, " + threads + " threads", traffic.blocking(onLettuce, threads));
                race.enter("Jedis, " + threads + " threads", traffic.blocking(onJedis, threads));
            }
            return Table.relativeToFirst(heading, race.run(Pace.BRIEF));
        } finally {
            jedis.destroy();
        }
    }

    static String cluster() throws Exception {
        try (RedisCluster cluster = new RedisCluster(NODES, false);
                Race race = new Race(() -> IntStream.range(0, NODES)
                        .mapToDouble(node -> BenchRedis.cpuSeconds(
                                cluster.node(node).commands().info("cpu")))
                        .sum())) {
            for (Scenario scenario : List.of(Scenario.SPREAD, Scenario.TIERS)) {
                for (int shards : List.of(1, 16)) {
                    RedisStore.Builder store =
                            Ours.store(LettuceConnector.builder().toCluster(cluster.uris()));
                    Ours ours = race.closing(new Ours(store.shards(shards), scenario.tiers, Algorithm.TOKEN_BUCKET, 1));
                    race.enter(
                            scenario.shortTitle() + ", shards: " + shards,
                            new Traffic(scenario.tiers).blocking(ours, THREADS));
                }
            }
            return Table.relativeToFirst("Cluster of " + NODES + " nodes", race.run(Pace.BRIEF));
        }
    }

    private static void enterWithGateway(Race race, RedisURI uri, List<Integer> threadCounts) {
        Traffic traffic = new Traffic(SPREAD);
        Contender ours = race.closing(new Ours(uri, SPREAD));
        Contender gateway = race.closing(new GatewayPeer(uri, SPREAD));
        for (int threads : threadCounts) {
            String load = threads + (threads == 1 ? " thread" : " threads");
            race.enter("ratelimit, " + load, traffic.blocking(ours, threads));
            race.enter("Gateway, " + load, traffic.blocking(gateway, threads));
        }
    }
}

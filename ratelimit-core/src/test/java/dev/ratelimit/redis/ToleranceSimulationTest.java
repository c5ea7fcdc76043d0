package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.ForwardingConnection;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Seeded fleets of the real store on a real Redis, with a clock and a count of instances that the test moves. It
 * compares what they admit with an exact limiter that is charged the same. {@code -Dhistories=300} runs ten times as
 * many.
 */
@Tag("slow")
class ToleranceSimulationTest {
    private static final int SEEDS = Integer.getInteger("histories", 30) / 15;
    private static final Duration PERIOD = Duration.ofSeconds(60);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());
    private final ScriptConnector lettuce = fleet.own(LettuceConnector.create(redis.uri()));
    private final TestClock clock = new TestClock();
    private final Map<String, Integer> seen = new TreeMap<>();
    private double worstExcess;
    private double earliestRefusal;

    @ParameterizedTest
    @EnumSource(value = Algorithm.class, names = "LEAKY_BUCKET", mode = EnumSource.Mode.EXCLUDE)
    void theExcessAndEarlyRefusalsStayWithinTheTolerance(Algorithm algorithm) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (Simulation simulation = new Simulation(algorithm, seed)) {
                simulation.run();
            }
        }
        System.out.printf(
                "%s: excess %.2f and earliest refusal %.2f of the tolerance; %s%n",
                algorithm, worstExcess, earliestRefusal, seen);
        assertThat(seen)
                .containsKeys("ahead", "on Redis", "refused", "joined", "left", "reply lost", "outage", "refund");
        assertThat(worstExcess).isGreaterThan(0.3);
    }

    private final class Instance implements InstanceCount {
        final RedisStore store;
        final RateLimiter limiter;
        private final List<Instance> all;
        volatile boolean losesNextReply;
        volatile boolean cutOff;
        volatile boolean counted;

        Instance(List<Instance> all, String namespace, Policy policy) {
            this.all = all;
            store = RedisStore.builder(this::connect)
                    .namespace(namespace)
                    .clientClock(clock)
                    .instanceCount(this)
                    .build();
            limiter = RateLimiter.builder(store).policy(policy).build();
        }

        @Override
        public int instances() {
            return Math.max(1, all.size());
        }

        @Override
        public boolean isCountedByAll(long nanos) {
            return counted;
        }

        private ScriptConnection connect(byte[] key) {
            return new ForwardingConnection(lettuce.connect(key)) {
                @Override
                public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
                    boolean lost = losesNextReply || cutOff;
                    losesNextReply = false;
                    return real.evalSha(sha1, keys, argument)
                            .thenCompose(reply -> lost
                                    ? CompletableFuture.failedFuture(new IllegalStateException("reset"))
                                    : CompletableFuture.completedFuture(reply));
                }
            };
        }
    }

    private final class Simulation implements AutoCloseable {
        private final Random random;
        private final String namespace = UUID.randomUUID().toString();
        private final Policy policy;
        private final List<Instance> instances = new CopyOnWriteArrayList<>();

        /** Charged all that the fleet admits, as debts, so that what it has left is what the caller really has. */
        private final RateLimiter exact;

        private final int mostInstances;
        private Caller caller;
        private long capacity;

        Simulation(Algorithm algorithm, int seed) {
            random = new Random((seed * 31L + algorithm.name().hashCode()) * 0x9E3779B97F4A7C15L);
            mostInstances = seed == 0 ? 20 : 1 + random.nextInt(seed % 2 == 0 ? 20 : 5);
            capacity = 400L + random.nextInt(1200);
            Policy.Builder builder = Policy.named("api")
                    .algorithm(algorithm)
                    .limit("7/min")
                    .plan("pro", capacity + "/min")
                    .plan("max", 2 * capacity + "/min");
            exact = RateLimiter.builder(MemoryStore.create(clock))
                    .policy(builder.build())
                    .build();
            policy = builder.tolerance(List.of(0.05, 0.1, 0.25).get(random.nextInt(3)))
                    .build();
            caller = Caller.of("a", "pro");
        }

        void run() {
            for (int phase = 0; phase < 8; phase++) {
                changeFleet(1 + random.nextInt(mostInstances));
                switch (phase) {
                    case 2 -> outage();
                    case 3 -> upgradePlan();
                    case 4 -> overrideLimit(capacity * 3 / 2);
                    case 5 -> overrideLimit(capacity / 3);
                    case 6 -> reset();
                    case 1, 7 -> spendFromStaleBalances();
                    default -> {}
                }
                // From well below the rate to twenty times it.
                double load = List.of(0.5, 1.0, 3.0, 20.0).get(random.nextInt(4));
                long largestCost = random.nextBoolean() ? 3 : capacity / 30;
                double skew = 1 + 3 * random.nextDouble();
                for (long asked = 0; asked < 2 * capacity; ) {
                    long cost = random.nextInt(8) == 0 ? random.nextLong(1, largestCost + 1) : 2;
                    ask(instances.get((int) (Math.pow(random.nextDouble(), skew) * instances.size())), cost);
                    asked += cost;
                    pass(Duration.ofNanos((long) (PERIOD.toNanos() / load * cost / capacity) / 1000 * 1000));
                }
                assertAllIsOwed();
            }
        }

        /** A token that is reported late lapses late, so Redis may hold more than the exact limiter, but no less. */
        private void assertAllIsOwed() {
            settleAll();
            long leftOnRedis = capacity
                    - instances.get(0).limiter.peek("api", caller).budget().used();
            assertThat(left() - leftOnRedis)
                    .as("what Redis holds beyond what was admitted")
                    .isBetween(0L, (long) (policy.tolerance() * capacity));
        }

        private void spendAheadEverywhere() {
            for (int i = 0; i < 3 * instances.size(); i++) {
                ask(instances.get(i % instances.size()), 1);
            }
        }

        /** The instances have yet to report tokens of the old plan. */
        private void upgradePlan() {
            pass(PERIOD.multipliedBy(2));
            spendAheadEverywhere();
            capacity *= 2;
            caller = Caller.of("a", "max");
        }

        private void askAndKeep(Instance instance, long cost) {
            ask(instance, cost, false);
        }

        private void ask(Instance instance, long cost) {
            ask(instance, cost, random.nextInt(40) == 0);
        }

        private void ask(Instance instance, long cost, boolean refunds) {
            if (random.nextInt(500) == 0) {
                count("reply lost");
                // The last loss is made good first, since a second one on the new connection would be an outage.
                instance.limiter.peek("api", caller);
                instance.losesNextReply = true;
            }
            CompletableFuture<Decision> asked =
                    instance.limiter.tryAcquireAsync(List.of(Charge.of("api", caller, cost)));
            boolean atOnce = asked.isDone();
            Decision decision = asked.join();
            assertThat(decision.degraded()).isFalse();
            count(!decision.allowed() ? "refused" : atOnce ? "ahead" : "on Redis");
            double tolerated = policy.tolerance() * capacity;
            if (!decision.allowed()) {
                earliestRefusal = Math.max(earliestRefusal, (left() - cost + 1) / tolerated);
                assertThat((double) left() - cost)
                        .as("left at a refusal, beyond its cost")
                        .isLessThan(tolerated);
            } else if (refunds) {
                count("refund");
                instance.limiter.refund(decision);
            } else {
                exact.settle(exact.tryAcquire("api", caller, 0), cost);
                worstExcess = Math.max(worstExcess, -left() / tolerated);
                assertThat((double) -left()).as("the excess").isLessThanOrEqualTo(tolerated);
            }
        }

        private long left() {
            return capacity - exact.peek("api", caller).budget().used();
        }

        /** The store's timer runs in real time, so the test has the instances report at each simulated second. */
        private void pass(Duration time) {
            long second = clock.instant().getEpochSecond();
            if (clock.instant().plus(time).getEpochSecond() != second) {
                settleAll();
            }
            clock.advance(time);
        }

        private void settleAll() {
            instances.forEach(instance -> instance.limiter.peek("api", caller));
        }

        private void changeFleet(int size) {
            while (instances.size() > size) {
                count("left");
                Instance leaving = instances.get(random.nextInt(instances.size()));
                leaving.store.close();
                instances.remove(leaving);
            }
            while (instances.size() < size) {
                count("joined");
                instances.add(new Instance(instances, namespace, policy));
            }
            // A new instance waits several seconds to be counted, in which the others report what their larger part
            // allowed.
            settleAll();
            instances.forEach(instance -> instance.counted = true);
        }

        /** What was spent ahead, and lost its reply or could not be sent, must reach Redis once. */
        private void outage() {
            pass(PERIOD.multipliedBy(2));
            spendAheadEverywhere();
            instances.forEach(instance -> instance.cutOff = true);
            settleAll();
            for (Instance instance : instances) {
                if (instance.limiter.tryAcquire("api", caller).orThrow().degraded()) {
                    count("outage");
                }
                exact.tryAcquire("api", caller);
            }
            instances.forEach(instance -> instance.cutOff = false);
            Waits.eventually()
                    .until(() -> instances.stream()
                            .allMatch(instance -> instance.store.status().up()));
            assertAllIsOwed();
        }

        /** The worst case: every instance has just seen a whole budget, and one of them then uses it up. */
        private void spendFromStaleBalances() {
            pass(PERIOD.multipliedBy(2));
            settleAll();
            for (Instance instance : instances) {
                for (long before = Long.MAX_VALUE; left() < before; ) {
                    before = left();
                    askAndKeep(instance, left() > capacity / 2 ? capacity / 4 : 1);
                }
            }
        }

        private void overrideLimit(long tokens) {
            // A caller who has used more than a lowered limit would seem to be an excess.
            pass(PERIOD.multipliedBy(2));
            spendAheadEverywhere();
            settleAll();
            capacity = tokens;
            List<Limit> limits = Limit.parseAll(capacity + "/min");
            exact.overrides().setCallerLimit("api", caller, limits, null);
            exact.tryAcquire("api", caller, 0);
            // Each instance makes the change itself, so that the test need not wait for heartbeats.
            instances.forEach(instance -> instance.limiter.overrides().setCallerLimit("api", caller, limits, null));
            instances.get(0).limiter.tryAcquire("api", caller, 0);
        }

        private void reset() {
            pass(PERIOD.multipliedBy(2));
            spendAheadEverywhere();
            instances.forEach(instance -> instance.limiter.reset("api", caller));
            exact.reset("api", caller);
        }

        @Override
        public void close() {
            instances.forEach(instance -> instance.store.close());
        }

        private void count(String event) {
            seen.merge(event, 1, Integer::sum);
        }
    }
}

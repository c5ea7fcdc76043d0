package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Pauses;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Random faults on three instances under load, checked against the bound in docs/redis.md. The build runs it for 40 s;
 * {@code -Dsoak.seconds=600 -Dsoak.seed=2} runs it longer, with other faults.
 */
@Tag("slow")
class SoakTest {
    private static final Duration LENGTH = Duration.ofSeconds(Long.getLong("soak.seconds", 40));
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(4);
    private static final int LIMIT = 30;
    private static final int INSTANCES = 3;
    private static final long LEDGER = 1_000_000_000;

    /** The last is above a share. Each cost is a caller of its own. */
    private static final List<Integer> COSTS = List.of(1, 4, 18);

    private static final Executor NEW_THREAD = task -> new Thread(task).start();
    private static final List<Fault> FAULTS = List.of(Fault.values());

    private enum Fault {
        JVM_PAUSE,
        FREEZE,
        ONE_CUT_OFF,
        REPLY_LOST,
        ALL_CUT_OFF,
        HANG_UP,
        OUT_OF_MEMORY,
        SCRIPT_FLUSH,
        NO_PERMISSION
    }

    /** The decision was made between the two times. */
    private record Event(Decision decision, int counted, long askedNanos, long answeredNanos) {}

    private record Traffic(Algorithm algorithm, int cost) {}

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final Random random = new Random(Long.getLong("soak.seed", 1));
    private RedisProcess redis = fleet.own(RedisProcess.start());
    private final List<TcpProxy> proxies = Stream.generate(() -> fleet.own(new TcpProxy(redis.port())))
            .limit(INSTANCES)
            .toList();
    private final LongAdder onLedger = new LongAdder();

    @Test
    void whatIsAdmittedStaysWithinTheBoundAndIsCharged() {
        Policy[] policies = Stream.concat(
                        Stream.of(Algorithm.values())
                                .map(algorithm -> Policy.named(algorithm.toString())
                                        .limit(LIMIT + "/4s")
                                        .algorithm(algorithm)
                                        .build()),
                        Stream.of(Policy.named("ledger")
                                .limit(LEDGER + "/366d")
                                .algorithm(Algorithm.FIXED_WINDOW)
                                .build()))
                .toArray(Policy[]::new);
        proxies.forEach(proxy ->
                fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, proxy.port())), policies));
        fleet.awaitCount(INSTANCES);
        // Redis loses its data once, before there is any, so that the instances have come through that too.
        redis.close();
        redis = fleet.own(RedisProcess.start(redis.port()));
        fleet.assertRecoversWithin(Duration.ofSeconds(5));
        long began = System.nanoTime();
        CompletableFuture<Void> faults = CompletableFuture.runAsync(() -> injectFaults(began), NEW_THREAD);

        List<Map<Traffic, List<Event>>> byInstance = fleet.instances().stream()
                .map(limiter -> CompletableFuture.supplyAsync(() -> ask(limiter, faults), NEW_THREAD))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        faults.join();
        fleet.assertRecovers();
        Fleet.awaitRemaining(fleet.instance(0), "ledger", "all", LEDGER - onLedger.sum());
        long nanos = System.nanoTime() - began;
        for (Traffic traffic : byInstance.get(0).keySet()) {
            byInstance.forEach(events -> checkShares(traffic, events.get(traffic)));
            List<Event> all = byInstance.stream()
                    .flatMap(events -> events.get(traffic).stream())
                    .toList();
            assertThat(all).anyMatch(event -> event.decision.degraded());
            assertThat(tokens(traffic, all.stream().filter(event -> !event.decision.degraded())))
                    .as("%s on Redis", traffic)
                    .isLessThanOrEqualTo(LIMIT + refill(traffic, nanos));
            // Whole costs do not fill a window, and a sliding window's estimate leaves more unused for a large one.
            assertThat(tokens(traffic, all.stream()))
                    .as("%s in all", traffic)
                    .isGreaterThan(LIMIT * nanos / PERIOD_NANOS * (traffic.cost == 1 ? 6 : 3) / 10);
        }
    }

    private Map<Traffic, List<Event>> ask(RateLimiter limiter, CompletableFuture<Void> until) {
        Map<Traffic, List<Event>> events = new HashMap<>();
        while (!until.isDone()) {
            for (Algorithm algorithm : Algorithm.values()) {
                for (int cost : COSTS) {
                    int counted = limiter.storeStatus().instances();
                    long asked = System.nanoTime();
                    Decision decision = limiter.tryAcquire(algorithm.toString(), "costs " + cost, cost);
                    events.computeIfAbsent(new Traffic(algorithm, cost), traffic -> new ArrayList<>())
                            .add(new Event(
                                    decision,
                                    Math.min(counted, limiter.storeStatus().instances()),
                                    asked,
                                    System.nanoTime()));
                }
            }
            limiter.tryAcquire("ledger", "all", 7).orThrow();
            onLedger.add(7);
            Waits.pause(Duration.ofMillis(20));
        }
        return events;
    }

    /**
     * In each outage: what Redis last told was left, plus the refill since, divided by the instances, plus one cost.
     */
    private static void checkShares(Traffic traffic, List<Event> events) {
        Event told = events.get(0);
        long spent = 0;
        int counted = INSTANCES;
        for (Event event : events) {
            if (!event.decision.degraded()) {
                told = event;
                spent = 0;
                counted = INSTANCES;
            } else if (event.decision.allowed()) {
                spent += traffic.cost;
                counted = Math.min(counted, event.counted);
                assertThat(counted)
                        .as("instances, of which one at most is cut off alone")
                        .isGreaterThanOrEqualTo(INSTANCES - 1);
                long left = traffic.algorithm == Algorithm.LEAKY_BUCKET
                        ? 0
                        : told.decision.degraded() ? LIMIT : told.decision.remaining();
                // A refusal may have been repeated, up to a second after Redis gave it.
                long since = event.answeredNanos
                        - told.askedNanos
                        + (told.decision.allowed() ? 0 : TimeUnit.SECONDS.toNanos(1));
                assertThat(spent)
                        .as("%s on a share", traffic)
                        .isLessThanOrEqualTo((left + refill(traffic, since)) / counted + traffic.cost);
            }
        }
    }

    /** A bucket refills evenly, and the others at worst a whole limit at the start of each period. */
    private static long refill(Traffic traffic, long nanos) {
        return traffic.algorithm.canThrottle() ? LIMIT * nanos / PERIOD_NANOS + 1 : LIMIT * (nanos / PERIOD_NANOS + 1);
    }

    private static long tokens(Traffic traffic, Stream<Event> events) {
        return traffic.cost * events.filter(event -> event.decision.allowed()).count();
    }

    /** Each kind once, and then at random. */
    private void injectFaults(long began) {
        for (int i = 0; System.nanoTime() - began < LENGTH.toNanos() || i < FAULTS.size(); i++) {
            Waits.pause(Duration.ofMillis(500 + random.nextInt(2000)));
            Fault fault = FAULTS.get(i < FAULTS.size() ? i : random.nextInt(FAULTS.size()));
            long before = outages();
            inject(fault, proxies.get(random.nextInt(INSTANCES)));
            // Time for a fault that has only been set to strike, and for its timeout.
            Waits.pause(Duration.ofMillis(700));
            Waits.within(Fleet.RECOVERY)
                    .until(() -> fleet.instances().stream()
                            .allMatch(instance -> instance.storeStatus().up()));
            if (fault == Fault.JVM_PAUSE || fault == Fault.HANG_UP || fault == Fault.SCRIPT_FLUSH) {
                assertThat(outages()).as("outages after %s", fault).isEqualTo(before);
            }
        }
    }

    private void inject(Fault fault, TcpProxy proxy) {
        switch (fault) {
            case JVM_PAUSE -> Pauses.stopThisJvm(1, Duration.ofMillis(600 + random.nextInt(2000)), Duration.ZERO);
            case FREEZE -> forAWhile(redis::freeze, redis::thaw);
            case ONE_CUT_OFF -> forAWhile(() -> proxy.silent(true), () -> proxy.silent(false));
            case REPLY_LOST -> proxy.loseReplyTo("ledger", random.nextBoolean());
            case ALL_CUT_OFF ->
                forAWhile(
                        () -> proxies.forEach(each -> each.silent(true)),
                        () -> proxies.forEach(each -> each.silent(false)));
            case HANG_UP -> proxies.forEach(TcpProxy::hangUp);
            case OUT_OF_MEMORY ->
                forAWhile(() -> redis.run("CONFIG SET maxmemory 1"), () -> redis.run("CONFIG SET maxmemory 0"));
            case SCRIPT_FLUSH -> redis.commands().scriptFlush();
            case NO_PERMISSION ->
                forAWhile(() -> redis.run("ACL SETUSER default -time"), () -> redis.run("ACL SETUSER default +time"));
        }
    }

    private long outages() {
        return fleet.instances().stream()
                .mapToLong(instance -> instance.storeStatus().outages())
                .sum();
    }

    private void forAWhile(Runnable fault, Runnable repair) {
        fault.run();
        Waits.pause(Duration.ofMillis(600 + random.nextInt(4000)));
        repair.run();
    }
}

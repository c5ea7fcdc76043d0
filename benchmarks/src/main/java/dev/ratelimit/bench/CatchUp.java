package dev.ratelimit.bench;

import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.redis.RedisStore;
import java.time.Duration;
import java.util.List;
import org.HdrHistogram.Histogram;

/** How long Redis takes to hear of what an outage admitted, and what live requests notice of it. */
final class CatchUp {
    private static final int CAPACITY = 1000;
    private static final Tier TIER = new Tier("per-key", CAPACITY + "/365d", 0);
    private static final String LIVE = "live";
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    /** Room for a million callers, at the 700 bytes that each takes in an outage. */
    private static final MemoryCap ROOM = MemoryCap.DEFAULT.withBytes(1L << 30);

    private CatchUp() {}

    static String measure() throws InterruptedException {
        Table table = new Table(
                "Callers in the outage",
                "Admitted a second in it",
                "Seconds to reconnect",
                "Seconds more to catch up",
                "Redis CPU µs a caller",
                "Live p50 µs",
                "Slowest live µs");
        for (int callers : List.of(10_000, 1_000_000)) {
            try (BenchRedis redis = new BenchRedis();
                    RedisStore store = Ours.store(redis.uri()).memoryCap(ROOM).build()) {
                RateLimiter limiter = RateLimiter.builder(store)
                        .policy(Policy.named(TIER.name())
                                .limit(List.of(TIER.limit()))
                                .build())
                        .policy(Policy.of(LIVE, "1_000_000_000/365d"))
                        .build();
                measure(redis, limiter, callers, table);
            }
        }
        return table.toString();
    }

    private static void measure(BenchRedis redis, RateLimiter limiter, int callers, Table table)
            throws InterruptedException {
        limiter.tryAcquire(LIVE, LIVE).orThrow();
        double cpuBefore = redis.cpuSeconds();
        redis.process.freeze();
        Verdicts.require(limiter.tryAcquire(LIVE, LIVE).degraded(), "No outage began");
        long began = System.nanoTime();
        for (int i = 0; i < callers; i++) {
            limiter.tryAcquire(TIER.name(), TIER.caller(i)).orThrow();
        }
        long thawed = System.nanoTime();
        redis.process.thaw();
        await().pollInterval(Duration.ofMillis(2))
                .atMost(PATIENCE)
                .until(() -> limiter.storeStatus().up());
        long reconnected = System.nanoTime();
        Histogram live = new Histogram(3);
        // The count includes the store's few keys of its own, which is too little to show in the time.
        do {
            Verdicts.require(System.nanoTime() - reconnected < PATIENCE.toNanos(), "Redis never heard of all");
            long sent = System.nanoTime();
            limiter.tryAcquire(LIVE, LIVE).orThrow();
            live.recordValue(System.nanoTime() - sent);
            Thread.sleep(5);
        } while (redis.keyCount() < callers);
        table.row(
                Result.figure(callers),
                Result.figure(callers * 1e9 / (thawed - began)),
                Result.figure((reconnected - thawed) / 1e9),
                Result.figure((System.nanoTime() - reconnected) / 1e9),
                Result.figure((redis.cpuSeconds() - cpuBefore) * 1e6 / callers),
                Result.figure(live.getValueAtPercentile(50) / 1e3),
                Result.figure(live.getMaxValue() / 1e3));
        for (int i = 0; i < callers; i += callers / 100) {
            Decision now = limiter.peek(TIER.name(), TIER.caller(i));
            Verdicts.require(!now.degraded() && now.remaining() == CAPACITY - 1, "A caller was left with " + now);
        }
    }
}

package dev.ratelimit.bench;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.memory.MemoryStore;
import io.github.bucket4j.Bucket;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The memory store against Bucket4j's local buckets in a Caffeine cache that is also capped and drops idle callers. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class MemoryStoreBenchmark {
    private static final long MAX_CALLERS = 250_000;

    @Param({"1", "1000", "100000"})
    public int callers;

    private String[] ids;
    private RateLimiter limiter;
    private LoadingCache<String, Bucket> buckets;

    @Setup
    public void setUp() {
        Tier tier = new Tier("per-key", "1_000_000_000/day", callers);
        Limit limit = tier.limit();
        ids = tier.callers();
        limiter = RateLimiter.builder(MemoryStore.create(Clock.systemUTC(), MemoryCap.DEFAULT.withCallers(MAX_CALLERS)))
                .policy(Policy.named("per-key").limit(List.of(limit)).build())
                .build();
        buckets = Caffeine.newBuilder()
                .maximumSize(MAX_CALLERS)
                .expireAfterAccess(Duration.ofDays(1))
                .build(id -> Bucket.builder()
                        .addLimit(bandwidth ->
                                bandwidth.capacity(limit.tokens()).refillGreedy(limit.tokens(), limit.period()))
                        .build());
    }

    @Benchmark
    public long ratelimit() {
        return admitted(Ours.verdict(limiter.tryAcquire("per-key", draw())));
    }

    @Benchmark
    public long bucket4j() {
        return admitted(Bucket4jPeer.verdict(buckets.get(draw()).tryConsumeAndReturnRemaining(1)));
    }

    private String draw() {
        return ids[ThreadLocalRandom.current().nextInt(ids.length)];
    }

    private static long admitted(Contender.Verdict verdict) {
        if (!verdict.allowed()) {
            throw new IllegalStateException("A request within the limit was refused");
        }
        return verdict.remaining() + verdict.waitSeconds();
    }
}

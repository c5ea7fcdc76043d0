package dev.ratelimit.bench;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.redis.ScriptConnector;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** This project's limiter with its default settings. */
final class Ours implements Contender, Tolerant {
    private static final AtomicInteger NAMESPACES = new AtomicInteger();

    /** Long enough for a slow leaky bucket to admit all of a race. */
    private static final Duration QUEUE = Duration.ofDays(1);

    final RateLimiter limiter;
    private final Store store;
    private final List<Tier> tiers;
    private final long cost;
    private final LongAdder sent = new LongAdder();

    Ours(RedisURI redis, List<Tier> tiers) {
        this(store(redis), tiers, Algorithm.TOKEN_BUCKET, 1);
    }

    Ours(RedisStore.Builder storeBuilder, List<Tier> tiers, Algorithm algorithm, long cost) {
        this(storeBuilder, tiers, algorithm, cost, 0);
    }

    private Ours(RedisStore.Builder storeBuilder, List<Tier> tiers, Algorithm algorithm, long cost, double tolerance) {
        this.store = storeBuilder
                .callListener((decisions, nanos) -> sent.add(decisions))
                .build();
        this.tiers = tiers;
        this.cost = cost;
        limiter = RateLimiter.builder(store).build();
        for (Tier tier : tiers) {
            Policy.Builder policy = Policy.named(tier.name())
                    .limit(List.of(tier.limit()))
                    .algorithm(algorithm)
                    .tolerance(tolerance);
            if (algorithm == Algorithm.LEAKY_BUCKET) {
                policy.maxWait(QUEUE);
            }
            limiter.addPolicy((tier.name().equals(Tier.GLOBAL) ? policy.global() : policy).build());
        }
    }

    static Ours tolerant(RedisURI redis, List<Tier> tiers) {
        return tolerant(redis, newNamespace(), tiers);
    }

    static Ours tolerant(RedisURI redis, String namespace, List<Tier> tiers) {
        return new Ours(store(redis).namespace(namespace), tiers, Algorithm.TOKEN_BUCKET, 1, FRACTION);
    }

    static RedisStore.Builder store(RedisURI redis) {
        return store(LettuceConnector.create(redis));
    }

    static RedisStore.Builder store(ScriptConnector connector) {
        return RedisStore.builder(connector).namespace(newNamespace());
    }

    static String newNamespace() {
        return "app" + NAMESPACES.incrementAndGet();
    }

    @Override
    public void meetEveryCaller() {
        Traffic.admitEveryCaller(this, tiers);
    }

    @Override
    public long sentToRedis() {
        return sent.sum();
    }

    @Override
    public Verdict decide(String[] callers) {
        return verdict(
                callers.length == 1
                        ? limiter.tryAcquire(tiers.get(0).name(), callers[0], cost)
                        : limiter.tryAcquire(charges(callers)));
    }

    /** Takes a turn without sleeping for it. */
    boolean reserve(String[] callers) {
        return verdict(limiter.reserve(Decision.unlimited(), charges(callers), QUEUE))
                .allowed();
    }

    List<Charge> charges(String[] callers) {
        Charge[] charges = new Charge[callers.length];
        Arrays.setAll(charges, tier -> Charge.of(tiers.get(tier).name(), callers[tier], cost));
        return Arrays.asList(charges);
    }

    static Verdict verdict(Decision decision) {
        long seconds = (decision.allowed() ? decision.resetAfter() : decision.retryAfter()).toSeconds() + 1;
        return new Verdict(decision.allowed(), decision.remaining(), seconds);
    }

    @Override
    public void close() {
        StoreStatus status = store.status();
        store.close();
        requireNoFallback(status);
    }

    static void requireNoFallback(StoreStatus status) {
        long degraded = status.degradedDecisions();
        if (degraded > 0) {
            throw new IllegalStateException(degraded + " decisions came from the outage fallback");
        }
    }
}

package dev.ratelimit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Limit;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.TimeMeter;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.NopeOptimizationListener;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.distributed.proxy.optimization.skiponzero.SkipSyncOnZeroOptimization;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Bucket4j on Lettuce. Each key's proxy is kept, which its batching needs. */
final class Bucket4jPeer extends Peer {
    enum Mode {
        PLAIN,
        BATCHING,
        /** Batches, and refuses without Redis while a bucket is empty. */
        SKIPPING
    }

    /** A bucket that has expired costs one more call to make again. */
    private static final Duration KEPT_WHEN_FULL = Duration.ofHours(1);

    private final RedisClient client;
    private final ProxyManager<byte[]> proxies;
    private final Mode mode;
    private final List<Map<String, Bucket>> buckets;

    Bucket4jPeer(RedisURI redis, List<Tier> tiers, Mode mode) {
        super(tiers);
        this.mode = mode;
        client = Clients.lettuce(redis);
        proxies = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(KEPT_WHEN_FULL))
                .build();
        buckets = tiers.stream()
                .<Map<String, Bucket>>map(tier -> new ConcurrentHashMap<>())
                .toList();
    }

    @Override
    Verdict decide(int tier, String caller) {
        return verdict(
                buckets.get(tier).computeIfAbsent(caller, id -> proxy(tier, id)).tryConsumeAndReturnRemaining(1));
    }

    static Verdict verdict(ConsumptionProbe probe) {
        long nanos = probe.isConsumed() ? probe.getNanosToWaitForReset() : probe.getNanosToWaitForRefill();
        return new Verdict(probe.isConsumed(), probe.getRemainingTokens(), TimeUnit.NANOSECONDS.toSeconds(nanos) + 1);
    }

    private Bucket proxy(int tier, String caller) {
        Limit limit = tiers.get(tier).limit();
        BucketConfiguration configuration = BucketConfiguration.builder()
                .addLimit(bandwidth -> bandwidth.capacity(limit.tokens()).refillGreedy(limit.tokens(), limit.period()))
                .build();
        RemoteBucketBuilder<byte[]> builder = proxies.builder();
        RemoteBucketBuilder<byte[]> optimised = switch (mode) {
            case PLAIN -> builder;
            case BATCHING -> builder.withOptimization(Optimizations.batching());
            case SKIPPING ->
                builder.withOptimization(new SkipSyncOnZeroOptimization(
                        NopeOptimizationListener.INSTANCE, TimeMeter.SYSTEM_MILLISECONDS));
        };
        return optimised.build((mode.name().charAt(0) + ":" + key(tier, caller)).getBytes(UTF_8), () -> configuration);
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

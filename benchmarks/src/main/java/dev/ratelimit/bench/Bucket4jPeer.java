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
import io.github.bucket4j.distributed.proxy.optimization.DelayParameters;
import io.github.bucket4j.distributed.proxy.optimization.NopeOptimizationListener;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.distributed.proxy.optimization.skiponzero.SkipSyncOnZeroOptimization;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Bucket4j on Lettuce. Each key's proxy is kept, which its optimisations need. */
final class Bucket4jPeer extends Peer {
    private static final int KEYS_PER_WRITE = 5000;

    /** A bucket that has expired costs one more call to make again. */
    private static final Duration KEPT_WHEN_FULL = Duration.ofHours(1);

    private final RedisClient client;
    private final ProxyManager<byte[]> proxies;
    private final PeerMode mode;
    private final String prefix;
    private final int instances;
    private final List<BucketConfiguration> configurations;
    private final List<Map<String, Bucket>> buckets;

    Bucket4jPeer(RedisURI redis, List<Tier> tiers, PeerMode mode, int instances) {
        super(tiers);
        this.instances = instances;
        configurations = tiers.stream().map(tier -> configuration(tier.limit())).toList();
        this.mode = mode;
        prefix = "" + List.of(PeerMode.values()).indexOf(mode);
        client = Clients.lettuce(redis);
        proxies = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(KEPT_WHEN_FULL))
                .build();
        buckets = tiers.stream()
                .<Map<String, Bucket>>map(tier -> new ConcurrentHashMap<>())
                .toList();
        try (StatefulRedisConnection<byte[], byte[]> connection = client.connect(ByteArrayCodec.INSTANCE)) {
            for (int tier = 0; tier < tiers.size(); tier++) {
                createBuckets(tier, connection.sync());
            }
        }
    }

    /**
     * A caller's first request takes more calls, which a short race would overstate. So each gets a copy of a full
     * bucket.
     */
    private void createBuckets(int tier, RedisCommands<byte[], byte[]> commands) {
        byte[] modelKey = redisKey(tier, "model");
        proxies.builder().build(modelKey, () -> configurations.get(tier)).reset();
        byte[] full = commands.get(modelKey);
        String[] callers = tiers.get(tier).callers();
        IdentityHashMap<byte[], byte[]> copies = new IdentityHashMap<>();
        for (int i = 0; i < callers.length; i++) {
            buckets.get(tier).put(callers[i], proxy(tier, callers[i]));
            copies.put(redisKey(tier, callers[i]), full);
            if (copies.size() == KEYS_PER_WRITE || i == callers.length - 1) {
                commands.mset(copies);
                copies.clear();
            }
        }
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

    private static BucketConfiguration configuration(Limit limit) {
        return BucketConfiguration.builder()
                .addLimit(bandwidth -> bandwidth.capacity(limit.tokens()).refillGreedy(limit.tokens(), limit.period()))
                .build();
    }

    private Bucket proxy(int tier, String caller) {
        RemoteBucketBuilder<byte[]> builder = proxies.builder();
        RemoteBucketBuilder<byte[]> optimised = switch (mode) {
            case BUCKET4J_BATCHING -> builder.withOptimization(Optimizations.batching());
            case BUCKET4J_SKIPPING ->
                builder.withOptimization(new SkipSyncOnZeroOptimization(
                        NopeOptimizationListener.INSTANCE, TimeMeter.SYSTEM_MILLISECONDS));
            case BUCKET4J_DELAYING ->
                builder.withOptimization(Optimizations.delaying(new DelayParameters(
                        Tolerant.tokensAhead(tiers.get(tier).limit(), instances), Tolerant.REPORTS_WITHIN)));
            default -> builder;
        };
        return optimised.build(redisKey(tier, caller), () -> configurations.get(tier));
    }

    /** Each mode has buckets of its own. */
    private byte[] redisKey(int tier, String caller) {
        return (prefix + ":" + key(tier, caller)).getBytes(UTF_8);
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

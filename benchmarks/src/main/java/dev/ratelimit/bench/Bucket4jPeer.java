package dev.ratelimit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Limit;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.ConsumptionProbe;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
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
    private final RedisClient client;
    private final ProxyManager<byte[]> proxies;
    private final boolean batching;
    private final List<Map<String, Bucket>> buckets;

    Bucket4jPeer(RedisURI redis, List<Tier> tiers, boolean batching) {
        super(tiers);
        this.batching = batching;
        client = RedisClient.create(redis);
        proxies = Bucket4jLettuce.casBasedBuilder(client)
                .expirationAfterWrite(
                        ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(Duration.ofSeconds(10)))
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
        return (batching ? builder.withOptimization(Optimizations.batching()) : builder)
                .build(((batching ? "b:" : "p:") + key(tier, caller)).getBytes(UTF_8), () -> configuration);
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

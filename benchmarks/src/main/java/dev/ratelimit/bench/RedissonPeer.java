package dev.ratelimit.bench;

import dev.ratelimit.Limit;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.redisson.Redisson;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson's {@code RRateLimiter}. Each key's rate is set before the clock starts. */
final class RedissonPeer extends Peer {
    private final RedissonClient client;
    private final List<Map<String, RRateLimiter>> limiters = new ArrayList<>();

    RedissonPeer(RedisURI redis, List<Tier> tiers) {
        super(tiers);
        client = connect(redis);
        for (int i = 0; i < tiers.size(); i++) {
            int tier = i;
            limiters.add(new ConcurrentHashMap<>());
            Traffic.forEachNumber(
                    tiers.get(tier).callerCount(),
                    number -> limiter(tier, tiers.get(tier).caller(number)));
        }
    }

    static RedissonClient connect(RedisURI redis) {
        Config config = new Config();
        config.useSingleServer()
                .setAddress("redis://" + redis.getHost() + ":" + redis.getPort())
                .setConnectionMinimumIdleSize(64);
        return Redisson.create(config);
    }

    /** What is left and how long to wait would each take another call, which it is spared. */
    @Override
    Verdict decide(int tier, String caller) {
        return new Verdict(limiter(tier, caller).tryAcquire(), 0, 1);
    }

    private RRateLimiter limiter(int tier, String caller) {
        return limiters.get(tier).computeIfAbsent(caller, id -> {
            Limit limit = tiers.get(tier).limit();
            RRateLimiter limiter = client.getRateLimiter(key(tier, id));
            limiter.trySetRate(
                    RateType.OVERALL,
                    limit.tokens(),
                    limit.period(),
                    limit.period().plusHours(1));
            return limiter;
        });
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

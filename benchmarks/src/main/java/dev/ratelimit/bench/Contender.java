package dev.ratelimit.bench;

import io.lettuce.core.RedisURI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** A limiter, set up for some tiers. */
interface Contender extends AutoCloseable {
    String OURS = "ratelimit";

    /** What a response's headers need. */
    record Verdict(boolean allowed, long remaining, long waitSeconds) {}

    /** Decides one request, given its caller on each tier. */
    Verdict decide(String[] callers);

    @Override
    void close();

    static Map<String, BiFunction<RedisURI, List<Tier>, Contender>> peers() {
        Map<String, BiFunction<RedisURI, List<Tier>, Contender>> peers = new LinkedHashMap<>();
        peers.put("Bucket4j", (redis, tiers) -> new Bucket4jPeer(redis, tiers, Bucket4jPeer.Mode.PLAIN));
        peers.put("Bucket4j batching", (redis, tiers) -> new Bucket4jPeer(redis, tiers, Bucket4jPeer.Mode.BATCHING));
        peers.put("Redisson", RedissonPeer::new);
        peers.put("Gateway", GatewayPeer::new);
        return peers;
    }
}

package dev.ratelimit.bench;

import io.lettuce.core.RedisURI;
import java.util.Arrays;
import java.util.List;

/** Each peer, in each of its modes. */
enum PeerMode {
    BUCKET4J("Bucket4j"),
    BUCKET4J_BATCHING("Bucket4j batching"),
    /** Batches, and refuses without Redis while a bucket is empty. */
    BUCKET4J_SKIPPING("Bucket4j skipping"),
    /** Spends ahead of Redis, by as many tokens and for as long as our tolerance may. */
    BUCKET4J_DELAYING("Bucket4j delaying"),
    REDISSON("Redisson"),
    GATEWAY("Gateway");

    final String title;

    PeerMode(String title) {
        this.title = title;
    }

    static List<PeerMode> exact() {
        return Arrays.stream(values()).filter(mode -> mode.role().isExact()).toList();
    }

    Role role() {
        return this == BUCKET4J_DELAYING ? Role.DELAYING_PEER : Role.PEER;
    }

    String library() {
        return title.split(" ", -1)[0];
    }

    Contender open(RedisURI redis, List<Tier> tiers) {
        return switch (this) {
            case REDISSON -> new RedissonPeer(redis, tiers);
            case GATEWAY -> new GatewayPeer(redis, tiers);
            default -> new Bucket4jPeer(redis, tiers, this, 1);
        };
    }
}

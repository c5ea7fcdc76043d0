package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What an instance tells and asks one shard at intervals: that it is here, how many others are, and whether overrides
 * have changed. Its methods block, on the link's own thread, and throw if Redis fails.
 */
final class Heartbeat {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final InstanceCounter instanceCounter;
    private final @Nullable RedisOverrideStore overrides;

    /** Only the shard that holds the overrides is given their store. */
    Heartbeat(KeyLayout layout, @Nullable RedisOverrideStore overrides) {
        this.instanceCounter = new InstanceCounter(layout);
        this.overrides = overrides;
    }

    /** The first beat on a new connection, before requests may use it. */
    void connected(Session session) {
        instanceCounter.rejoin();
        beat(session);
    }

    void beat(Session session) {
        instanceCounter.answer(session);
        if (overrides != null) {
            overrides.refresh(session);
        }
    }

    void leave(Session session) {
        instanceCounter.leave(session);
    }

    /** The pause before the next beat. */
    Duration interval() {
        return INTERVAL;
    }

    /** At least 1. Any thread may ask. */
    int instances() {
        return instanceCounter.instances();
    }
}

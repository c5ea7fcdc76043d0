package dev.ratelimit.spring.redis;

import dev.ratelimit.Store;
import dev.ratelimit.redis.RedisStore;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.SmartLifecycle;

/**
 * Connects the Redis store before the web server starts. Stops it after the web server has finished its requests, and
 * before the connection factory through which it may have to send its last refunds and leave the count of instances.
 */
public final class RedisStoreLifecycle implements SmartLifecycle {
    /** Spring Data Redis's factories are in phase 0, and higher phases stop first. */
    private static final int PHASE = 1;

    private final List<RedisStore> stores;

    /** Stores of other kinds are left alone. */
    public RedisStoreLifecycle(Stream<Store> stores) {
        this.stores = stores.filter(RedisStore.class::isInstance)
                .map(RedisStore.class::cast)
                .toList();
    }

    @Override
    public void start() {
        stores.forEach(RedisStore::start);
    }

    @Override
    public void stop() {
        stores.forEach(RedisStore::stop);
    }

    @Override
    public boolean isRunning() {
        return stores.stream().anyMatch(RedisStore::isRunning);
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}

package dev.ratelimit;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.UsageStore;

/**
 * Keeps callers' usage. Applications pick {@code RedisStore} or {@code MemoryStore}, hand it to a {@link RateLimiter}
 * and close it when they stop; they need not call it.
 */
public interface Store extends UsageStore, AutoCloseable {
    StoreStatus status();

    OverrideStore overrideStore();

    @Override
    void close();
}

package dev.ratelimit;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.PageStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.UsageStore;
import java.util.Optional;

/**
 * Keeps callers' usage. Applications pick {@code RedisStore} or {@code MemoryStore}, hand it to a {@link RateLimiter}
 * and close it when they stop; they need not call it.
 */
public interface Store extends UsageStore, AutoCloseable {
    StoreStatus status();

    OverrideStore overrideStore();

    /** Empty if no other instance shares the store. */
    default Optional<PageStore> sharedPages() {
        return Optional.empty();
    }

    default int shardOf(StoreCharge charge) {
        return 0;
    }

    @Override
    void close();
}

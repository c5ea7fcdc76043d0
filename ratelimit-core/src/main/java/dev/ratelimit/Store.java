package dev.ratelimit;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.PageStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.UsageStore;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Supplier;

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

    /**
     * Names the policies that this instance uses, so that an outage divides each only among its users. It may be asked
     * often.
     */
    default void sharePoliciesInUse(Supplier<Collection<String>> policyIds) {}

    default int shardOf(StoreCharge charge) {
        return 0;
    }

    @Override
    void close();
}

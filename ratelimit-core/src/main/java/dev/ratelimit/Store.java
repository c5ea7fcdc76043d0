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
 * and close it when they stop; they neither call nor implement it.
 */
@SuppressWarnings("InvalidBlockTag") // Javadoc allows @hidden on a method, and Error Prone does not know that.
public interface Store extends UsageStore, AutoCloseable {
    StoreStatus status();

    /**
     * Where the overrides are kept.
     *
     * @hidden
     */
    OverrideStore overrideStore();

    /**
     * Where instances add up their figures. Empty if no other instance shares the store.
     *
     * @hidden
     */
    default Optional<PageStore> sharedPages() {
        return Optional.empty();
    }

    /**
     * Names the policies that this instance uses, so that an outage divides each only among its users. It may be asked
     * often.
     *
     * @hidden
     */
    default void sharePoliciesInUse(Supplier<Collection<String>> policyIds) {}

    /**
     * The number of the shard that keeps this charge's usage.
     *
     * @hidden
     */
    default int shardOf(StoreCharge charge) {
        return 0;
    }

    @Override
    void close();
}

package dev.ratelimit.spring.test;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.time.Clock;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A memory store that can be swapped for a new one. Emptying it would not do: a background sweep that began at one
 * test's late time would take the next test's callers for idle.
 */
final class RenewableStore implements Store {
    private final Clock clock;
    private final OverrideStore overrideStore;
    private final Set<String> overrideIds = ConcurrentHashMap.newKeySet();
    private volatile Store current;

    RenewableStore(Clock clock) {
        this.clock = clock;
        this.current = MemoryStore.create(clock);
        this.overrideStore = current.overrideStore();
        overrideStore.subscribe("", (put, removedIds) -> put.forEach(override -> overrideIds.add(override.id())));
    }

    /** Forgets all usage and all overrides. */
    void renew() {
        overrideIds.forEach(overrideStore::remove);
        overrideIds.clear();
        current = MemoryStore.create(clock);
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest request) {
        return current.decide(request);
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        current.adjust(adjustments);
    }

    @Override
    public void pause(StoreCharge charge, long micros) {
        current.pause(charge, micros);
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge charge) {
        return current.reset(charge);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return current.resetAll(policy);
    }

    @Override
    public StoreStatus status() {
        return current.status();
    }

    /** Always the first store's, to which the limiter has subscribed. */
    @Override
    public OverrideStore overrideStore() {
        return overrideStore;
    }

    @Override
    public void close() {
        current.close();
    }
}

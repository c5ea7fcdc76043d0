package dev.ratelimit.memory;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoredOverride;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Overrides for one instance, which last as long as it does. */
final class MemoryOverrideStore implements OverrideStore {
    private final Clock clock;
    private final Map<String, StoredOverride> byId = new HashMap<>();
    private final List<Subscriber> subscribers = new ArrayList<>();

    MemoryOverrideStore(Clock clock) {
        this.clock = clock;
    }

    @Override
    public synchronized boolean put(StoredOverride override) {
        if (byId.size() >= CAPACITY && !byId.containsKey(override.id()) && !dropExpired()) {
            return false;
        }
        byId.put(override.id(), override);
        subscribers.forEach(subscriber -> subscriber.changed(List.of(override), List.of()));
        return true;
    }

    @Override
    public synchronized boolean remove(String id) {
        boolean existed = byId.remove(id) != null;
        subscribers.forEach(subscriber -> subscriber.changed(List.of(), List.of(id)));
        return existed;
    }

    @Override
    public synchronized void subscribe(String secretTag, Subscriber subscriber) {
        subscribers.add(subscriber);
        subscriber.changed(List.copyOf(byId.values()), List.of());
    }

    private boolean dropExpired() {
        Instant now = clock.instant();
        List<String> expired = byId.values().stream()
                .filter(override -> override.expiry() != null && !now.isBefore(override.expiry()))
                .map(StoredOverride::id)
                .toList();
        expired.forEach(this::remove);
        return !expired.isEmpty();
    }
}

package dev.ratelimit.memory;

import dev.ratelimit.store.OverrideStore;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Notices for one instance, which last as long as it does. */
final class MemoryOverrideStore implements OverrideStore {
    private final Clock clock;
    private final Map<String, String> texts = new HashMap<>();
    private final Map<String, Instant> expiries = new HashMap<>();
    private final List<Consumer<Map<String, String>>> readers = new ArrayList<>();

    MemoryOverrideStore(Clock clock) {
        this.clock = clock;
    }

    @Override
    public synchronized CompletableFuture<Boolean> post(String id, String text, @Nullable Instant expiry) {
        expiries.values().removeIf(clock.instant()::isAfter);
        texts.keySet().retainAll(expiries.keySet());
        boolean fits = texts.size() < CAPACITY || texts.containsKey(id);
        if (fits) {
            texts.put(id, text);
            expiries.put(id, expiry == null ? Instant.MAX : expiry);
            readers.forEach(this::show);
        }
        return CompletableFuture.completedFuture(fits);
    }

    @Override
    public synchronized CompletableFuture<Boolean> remove(String id) {
        expiries.remove(id);
        boolean existed = texts.remove(id) != null;
        readers.forEach(this::show);
        return CompletableFuture.completedFuture(existed);
    }

    @Override
    public synchronized void subscribe(Consumer<Map<String, String>> reader) {
        readers.add(reader);
        show(reader);
    }

    private void show(Consumer<Map<String, String>> reader) {
        reader.accept(Map.copyOf(texts));
    }
}

package dev.ratelimit.store;

import dev.ratelimit.Overrides;
import dev.ratelimit.Store;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A few texts that every instance on a {@link Store} sees. It carries the {@link Overrides}. */
public interface OverrideStore {
    /** The most notices that a board holds. */
    int CAPACITY = 1000;

    /**
     * Adds or replaces a notice. This instance's readers have seen it when the result completes.
     *
     * @param expiry when the board may drop it; readers must not count on that
     * @return false if the board is full
     */
    CompletableFuture<Boolean> post(String id, String text, @Nullable Instant expiry);

    /** Takes a notice down, and says whether there was one. */
    CompletableFuture<Boolean> remove(String id);

    /** Shows the reader all notices by id, now and after each change. */
    void subscribe(Consumer<Map<String, String>> reader);
}

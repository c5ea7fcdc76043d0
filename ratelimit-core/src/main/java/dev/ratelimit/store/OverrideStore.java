package dev.ratelimit.store;

import dev.ratelimit.Overrides;
import dev.ratelimit.Store;
import dev.ratelimit.StoreUnavailableException;
import java.util.Collection;

/**
 * Carries the {@link Overrides} to every instance on a {@link Store}. A change blocks until this instance's subscribers
 * have seen it, or throws {@link StoreUnavailableException}.
 */
public interface OverrideStore {
    /** The most overrides that a store takes. */
    int CAPACITY = 1000;

    /** Adds an override, or replaces the one with its id. Returns false if the store is full. */
    boolean put(StoredOverride override);

    /** Removes an override, and says whether there was one. */
    boolean remove(String id);

    /**
     * Tells the subscriber of all overrides now, and then of each change.
     *
     * @param secretTag stands for the subscriber's key secret, which all instances must share
     */
    void subscribe(String secretTag, Subscriber subscriber);

    /** Hears of changes, one call at a time. */
    @FunctionalInterface
    interface Subscriber {
        void changed(Collection<StoredOverride> put, Collection<String> removedIds);
    }
}

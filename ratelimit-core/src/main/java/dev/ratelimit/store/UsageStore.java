package dev.ratelimit.store;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The part of a {@link Store} that keeps usage. No method blocks. */
public interface UsageStore {
    /**
     * Charges every enforced claim or none, and each shadow claim only if it and all enforced ones fit.
     *
     * @return one answer for each claim, in order
     */
    CompletableFuture<List<ChargeResult>> decide(StoreRequest ask);

    /** Applies corrections, at most once and before any decision that is asked for later. */
    void adjust(List<Adjustment> adjustments);

    /** Forgets the caller's standing, and its usage on the claim's rules. Fails if Redis was not reached. */
    CompletableFuture<Void> reset(StoreCharge claim);

    /** Forgets all callers of a policy. Fails if Redis was not reached. */
    CompletableFuture<Void> resetAll(Policy policy);
}

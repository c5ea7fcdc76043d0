package dev.ratelimit.store;

import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The part of a {@link Store} that keeps usage. No method blocks. */
public interface UsageStore {
    /**
     * Takes every enforced charge or none, and each shadow charge only if it and all enforced ones fit.
     *
     * @return one result for each charge, in order. Unless it is complete already, it completes on the request's
     *     executor.
     */
    CompletableFuture<List<ChargeResult>> decide(StoreRequest request);

    /** Applies corrections, once and before any decision that is asked for later. */
    void adjust(List<Adjustment> adjustments);

    /** Refuses the charge's budget for at least so long, as a ban does. */
    void pause(StoreCharge charge, long micros);

    /** Forgets the caller's ban and holds, and its usage on the charge's limits. Fails if Redis was not reached. */
    CompletableFuture<Void> reset(StoreCharge charge);

    /** Forgets all callers of a policy. Fails if Redis was not reached. */
    CompletableFuture<Void> resetAll(Policy policy);
}

package dev.ratelimit.store;

import dev.ratelimit.Charge;
import dev.ratelimit.Store;

/**
 * A {@link Charge} as a {@link Store} takes it.
 *
 * @param caller tells the caller from the policy's others; it must leave this process only as {@link #callerHash}
 * @param patienceMicros how long the request can be held for its turn, at most the policy's max-wait
 * @param attempt whether the charge is provisional until an {@link Adjustment} ends the attempt
 */
public record StoreCharge(CompiledPolicy quota, String caller, long cost, long patienceMicros, boolean attempt) {
    /** An attempt that is never ended, as when its instance dies, stops counting as in flight after this long. */
    public static final long ATTEMPT_MICROS = 60_000_000;

    public String callerHash() {
        return quota.hash(caller);
    }

    /** The longest wait on this rule that still admits the request. */
    public long patienceMicros(CompiledLimit rule) {
        return Math.min(patienceMicros, rule.maxWaitMicros());
    }

    /** The same claim on one instance's share of each limit. */
    public StoreCharge onShare(int instances) {
        return instances == 1
                ? this
                : new StoreCharge(quota.share(instances, cost), caller, cost, patienceMicros, attempt);
    }

    @Override
    public String toString() {
        return cost + " on " + quota.policy().name();
    }
}

package dev.ratelimit.store;

import dev.ratelimit.Charge;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import java.util.List;

/**
 * A {@link Charge} as a {@link Store} takes it.
 *
 * @param caller tells the caller from the policy's others; it must leave this process only as {@link #callerHash}
 * @param maxWaitMicros how long the request can queue, at most the policy's max-wait
 * @param readsHolds whether the budget may have held tokens. Looking costs Redis a command, which most policies spare.
 */
public record StoreCharge(
        CompiledPolicy compiled, String caller, long cost, long maxWaitMicros, Hold hold, boolean readsHolds) {

    /** A charge that is final and cannot queue. */
    public static StoreCharge of(CompiledPolicy compiled, String caller, long cost) {
        return new StoreCharge(compiled, caller, cost, 0, Hold.NONE, false);
    }

    public Policy policy() {
        return compiled.policy();
    }

    public List<CompiledLimit> limits() {
        return compiled.limits();
    }

    public String callerHash() {
        return compiled.hash(caller);
    }

    /** The longest wait on this limit that still admits the request. */
    public long maxWaitMicros(CompiledLimit limit) {
        return Math.min(maxWaitMicros, limit.maxWaitMicros());
    }

    public boolean isOnBudgetOf(StoreCharge other) {
        return policy().id().equals(other.policy().id()) && caller.equals(other.caller);
    }

    /** Whether a store would answer both alike. */
    public boolean asksTheSameAs(StoreCharge other) {
        return compiled == other.compiled
                && cost == other.cost
                && maxWaitMicros == other.maxWaitMicros
                && caller.equals(other.caller);
    }

    public StoreCharge withHold(Hold other) {
        return new StoreCharge(compiled, caller, cost, maxWaitMicros, other, readsHolds || other.holdsTokens());
    }

    @Override
    public String toString() {
        return cost + " on " + policy().name();
    }
}

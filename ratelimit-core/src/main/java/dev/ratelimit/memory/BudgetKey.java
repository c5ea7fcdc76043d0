package dev.ratelimit.memory;

import dev.ratelimit.store.StoreCharge;
import org.jspecify.annotations.Nullable;

/**
 * Names one caller's budget on one policy. Clients choose their ids, and can choose many with one hash code; a hash
 * map stays fast all the same if its keys are comparable.
 */
public record BudgetKey(String policyId, String caller) implements Comparable<BudgetKey> {
    public static BudgetKey of(StoreCharge charge) {
        return new BudgetKey(charge.policy().id(), charge.caller());
    }

    @Override
    public int compareTo(BudgetKey other) {
        int byCaller = caller.compareTo(other.caller);
        return byCaller != 0 ? byCaller : policyId.compareTo(other.policyId);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BudgetKey that && caller.equals(that.caller) && policyId.equals(that.policyId);
    }

    /** Scattered, so that similar ids are no neighbours in the table, whose neighbours compete for room. */
    @Override
    public int hashCode() {
        return (31 * policyId.hashCode() + caller.hashCode()) * 0x9E3779B9;
    }
}

package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * A cost to take from one caller's budget on one policy.
 *
 * @param cost in tokens; zero is free, and passes unless the caller is banned
 * @param definition the policy as it was when the cost was chosen. If {@link RateLimiter#replacePolicies} has just
 *     replaced that, its limits still apply to this charge. Null takes the policy as it is now.
 */
public record Charge(
        String policy, Caller caller, long cost, @Nullable Policy definition) {
    public Charge {
        requireCost(cost);
    }

    public Charge(String policy, Caller caller, long cost) {
        this(policy, caller, cost, null);
    }

    public static Charge of(String policy, String callerId, long cost) {
        return new Charge(policy, Caller.of(callerId), cost);
    }

    public static Charge of(String policy, Caller caller, long cost) {
        return new Charge(policy, caller, cost);
    }

    static void requireCost(long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException("A cost must not be negative, but is " + cost);
        }
    }

    /** The cost as stores take it: all costs that can never fit are the same to them, and this one cannot overflow. */
    static long capped(long cost) {
        return Math.min(cost, Limit.MAX_TOKENS + 1);
    }
}

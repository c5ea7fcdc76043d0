package dev.ratelimit;

/**
 * A cost to take from one caller's budget on one policy.
 *
 * @param cost in tokens; zero is free, and passes unless the caller is banned
 */
public record Charge(String policy, Caller caller, long cost) {
    public Charge {
        requireCost(cost);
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

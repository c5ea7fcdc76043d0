package dev.ratelimit;

/**
 * Is told of each policy's verdict, with the cost, the budgets and the route. It runs on the caller's thread or the
 * limiter's executor, never on the one that reads Redis's replies. It delays that request alone, and what it throws
 * changes nothing.
 */
@FunctionalInterface
public interface DecisionEventListener {
    void decided(DecisionEvent event);
}

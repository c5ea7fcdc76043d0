package dev.ratelimit;

/**
 * The short form of {@link DecisionEventListener}, for a listener that needs only the policy, the caller and the
 * outcome. It is called at the same moments, on the same thread.
 */
@FunctionalInterface
public interface DecisionListener {
    void decided(Policy policy, Caller caller, Outcome outcome);
}

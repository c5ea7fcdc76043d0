package dev.ratelimit;

/**
 * Hears each policy's own verdict on each request. It delays that request alone, and what it throws changes nothing.
 */
@FunctionalInterface
public interface DecisionListener {
    void decided(Policy policy, Caller caller, Outcome outcome);
}

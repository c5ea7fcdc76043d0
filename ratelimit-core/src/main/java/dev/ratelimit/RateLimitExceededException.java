package dev.ratelimit;

/** A refusal, thrown by {@link Decision#orThrow}. It has no stack trace, since a flood throws many. */
public final class RateLimitExceededException extends RuntimeException {
    private final transient Decision decision;

    /** Takes a decision that refuses, for code that signals the refusal and does not throw it. */
    public RateLimitExceededException(Decision decision) {
        super(decision.toString(), null, false, false);
        this.decision = decision;
    }

    public Decision decision() {
        return decision;
    }
}

package dev.ratelimit;

import dev.ratelimit.text.Names;

/** A policy's settings cannot be enforced. */
public final class InvalidPolicyException extends IllegalArgumentException {
    private final String setting;
    private final String problem;

    InvalidPolicyException(String policy, String setting, String problem) {
        super("Policy " + Names.quote(policy) + ", " + setting + ": " + problem);
        this.setting = setting;
        this.problem = problem;
    }

    /** The setting at fault as configuration spells it, such as {@code max-wait} or {@code plans.pro}. */
    public String setting() {
        return setting;
    }

    /** What is wrong, and the remedy. */
    public String problem() {
        return problem;
    }
}

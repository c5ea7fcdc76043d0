package dev.ratelimit;

import java.util.List;

/** A policy as it applies to some callers now: one plan's limits, compiled. Compared by identity. */
public final class Quota {
    private final Policy policy;
    private final List<Rule> rules;
    private final boolean shadow;
    private final CallerHasher hasher;
    private final long banMicros;
    private final long maxWaitMicros;

    Quota(Policy policy, List<Rule> rules, boolean shadow, CallerHasher hasher) {
        this.policy = policy;
        this.rules = List.copyOf(rules);
        this.shadow = shadow;
        this.hasher = hasher;
        this.banMicros = Durations.toMicros(policy.ban());
        this.maxWaitMicros = Durations.toMicros(policy.maxWait());
    }

    public Policy policy() {
        return policy;
    }

    public List<Rule> rules() {
        return rules;
    }

    /** Whether a refusal is only counted. */
    public boolean isShadow() {
        return shadow;
    }

    public long banMicros() {
        return banMicros;
    }

    /** Whether callers have a standing beside their usage: a ban, or attempts in flight. */
    public boolean hasStanding() {
        return banMicros > 0 || policy.count().dependsOnEnding();
    }

    long maxWaitMicros() {
        return maxWaitMicros;
    }

    String hash(String callerKey) {
        return hasher.hash(callerKey);
    }

    Quota share(int instances, long cost) {
        return new Quota(
                policy, rules.stream().map(rule -> rule.share(instances, cost)).toList(), shadow, hasher);
    }
}

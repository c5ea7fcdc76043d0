package dev.ratelimit.store;

import dev.ratelimit.Policy;
import dev.ratelimit.text.Durations;
import java.util.List;

/** A policy as it applies to some callers now: one plan's limits, compiled. Compared by identity. */
public final class CompiledPolicy {
    private final Policy policy;
    private final List<CompiledLimit> rules;
    private final boolean shadow;
    private final boolean blocked;
    private final CallerHasher hasher;
    private final long banMicros;
    private final long maxWaitMicros;

    public CompiledPolicy(Policy policy, List<CompiledLimit> rules, boolean shadow, CallerHasher hasher) {
        this(policy, rules, shadow, hasher, false);
    }

    private CompiledPolicy(
            Policy policy, List<CompiledLimit> rules, boolean shadow, CallerHasher hasher, boolean blocked) {
        this.blocked = blocked;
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

    public List<CompiledLimit> rules() {
        return rules;
    }

    /** Whether a refusal is only counted. */
    public boolean isShadow() {
        return shadow;
    }

    /** The same for callers whom an override blocks. No store is asked about those. */
    public CompiledPolicy blocked() {
        return new CompiledPolicy(policy, rules, shadow, hasher, true);
    }

    public boolean isBlocked() {
        return blocked;
    }

    public long banMicros() {
        return banMicros;
    }

    /** Whether callers have a standing beside their usage: a ban, or attempts in flight. */
    public boolean hasStanding() {
        return banMicros > 0 || policy.count().dependsOnEnding();
    }

    public long maxWaitMicros() {
        return maxWaitMicros;
    }

    public String hash(String callerKey) {
        return hasher.hash(callerKey);
    }

    public CompiledPolicy share(int instances, long cost) {
        return new CompiledPolicy(
                policy, rules.stream().map(rule -> rule.share(instances, cost)).toList(), shadow, hasher);
    }
}

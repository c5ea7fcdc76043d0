package dev.ratelimit.store;

import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Durations;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A policy as it applies to some callers now: one plan's limits, compiled. Compared by identity. */
public final class CompiledPolicy {
    private final Policy policy;
    private final List<CompiledLimit> limits;
    private final @Nullable Limit concurrency;
    private final boolean shadow;
    private final boolean blocked;
    private final CallerHasher hasher;
    private final long banMicros;
    private final long maxWaitMicros;
    private final long[] tolerated;
    private final long leastTolerated;
    private volatile boolean readsHolds;

    public CompiledPolicy(Policy policy, List<Limit> limits, boolean shadow, boolean blocked, CallerHasher hasher) {
        this.policy = policy;
        this.limits = limits.stream()
                .filter(limit -> !limit.isConcurrent())
                .map(limit -> CompiledLimit.of(policy, limit))
                .toList();
        this.concurrency = limits.stream().filter(Limit::isConcurrent).findAny().orElse(null);
        this.shadow = shadow;
        this.blocked = blocked;
        this.hasher = hasher;
        this.banMicros = Durations.toMicros(policy.ban());
        this.maxWaitMicros = Durations.toMicros(policy.maxWait());
        this.tolerated = this.limits.stream()
                .mapToLong(limit -> (long) (policy.tolerance() * (double) limit.capacity()))
                .toArray();
        this.leastTolerated = Arrays.stream(tolerated).min().orElse(0);
        this.readsHolds = banMicros > 0 || policy.count().dependsOnEnding();
    }

    public Policy policy() {
        return policy;
    }

    /** The limits over a period, without the one on {@link #concurrency}. */
    public List<CompiledLimit> limits() {
        return limits;
    }

    public @Nullable Limit concurrency() {
        return concurrency;
    }

    public boolean isUnlimited() {
        return limits.isEmpty() && concurrency == null;
    }

    /** Whether a refusal is only counted. */
    public boolean isShadow() {
        return shadow;
    }

    /** Whether an override refuses these callers outright. No store is asked about them. */
    public boolean isBlocked() {
        return blocked;
    }

    public long banMicros() {
        return banMicros;
    }

    /** By how many tokens all instances together may exceed the limit at this index. */
    public long tolerated(int index) {
        return tolerated[index];
    }

    /** The least of those, which is zero for an exact policy. */
    public long leastTolerated() {
        return leastTolerated;
    }

    /** Whether a budget can be closed for a while, by a ban or by a pause. Stores keep both alike. */
    public boolean readsBan() {
        return banMicros > 0 || policy.isPausable();
    }

    public long maxWaitMicros() {
        return maxWaitMicros;
    }

    /** Whether its budgets may have held tokens. Any policy's may, once a request has been charged to it in stages. */
    public boolean readsHolds() {
        return readsHolds;
    }

    public void expectHolds() {
        if (!readsHolds) {
            readsHolds = true;
        }
    }

    public String hash(String callerKey) {
        return hasher.fingerprint(callerKey);
    }

    public CallerHasher hasher() {
        return hasher;
    }
}

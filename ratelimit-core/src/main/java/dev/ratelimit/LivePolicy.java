package dev.ratelimit;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.text.Names;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A policy under its current overrides, compiled for each kind of caller. */
final class LivePolicy {
    /** Sets of limits that callers bring or overrides make. Past so many, all are compiled anew as they come. */
    private static final int CACHED_LIMITS = 10_000;

    /** The periods that a caller's own limits are likely to have, where only another instance has seen them. */
    private static final List<Limit> USUAL_PERIODS = Limit.parseAll("1/s, 1/min, 1/h, 1/day, 1/week, 1/month");

    /** What callers on one plan, or on none, get unless they have limits or an override of their own. */
    private record Tier(EffectiveLimits limits, CompiledPolicy compiled) {}

    private final Policy policy;
    private final CallerHasher hasher;
    private final CallerOverrides callerOverrides;
    private final Mode mode;
    private final Tier standard;
    private final Map<String, Tier> byPlan = new HashMap<>();
    private final Map<EffectiveLimits, CompiledPolicy> byLimits = new ConcurrentHashMap<>();

    /**
     * Takes the overrides for the policy and its plans as they are now, and follows those for callers as they change.
     */
    LivePolicy(Policy policy, List<PolicyOverride> overrides, CallerOverrides callerOverrides, CallerHasher hasher) {
        this.policy = policy;
        this.hasher = hasher;
        this.callerOverrides = callerOverrides;
        Mode liveMode = policy.mode();
        for (PolicyOverride override : overrides) {
            liveMode = override.mode() == null ? liveMode : override.mode();
        }
        mode = liveMode;
        standard = tier(policy.limits(), overrides, null);
        policy.plans().forEach((plan, limits) -> {
            Tier tier = tier(limits, overrides, Names.canonical(plan));
            byPlan.put(Names.canonical(plan), tier);
            byPlan.put(plan, tier);
        });
    }

    Policy policy() {
        return policy;
    }

    Mode mode() {
        return mode;
    }

    List<Limit> limits() {
        return standard.limits().limits();
    }

    /** For a caller on this plan, or on none, that has neither limits nor an override of its own. */
    EffectiveLimits limitsOn(@Nullable String plan) {
        return tierOf(plan).limits();
    }

    CallerOverrides callerOverrides() {
        return callerOverrides;
    }

    /** The caller's own limits, or else its plan's or the policy's, under the overrides for that caller. */
    CompiledPolicy compiledFor(Caller caller, String key) {
        List<PolicyOverride> overrides = callerOverrides.matching(caller, key);
        List<Limit> own = policy.isGlobal() ? null : caller.limitsOn(policy);
        if (own == null && overrides.isEmpty()) {
            return tierOf(caller.plan()).compiled();
        }
        EffectiveLimits limits = own == null ? limitsOn(caller.plan()) : EffectiveLimits.of(own);
        for (PolicyOverride override : overrides) {
            limits = limits.under(override);
        }
        CompiledPolicy cached = byLimits.get(limits);
        if (cached != null) {
            return cached;
        }
        if (own != null) {
            PolicyChecks.checkLimits(policy, "the caller's limits", own);
        }
        if (byLimits.size() >= CACHED_LIMITS) {
            byLimits.clear();
        }
        return byLimits.computeIfAbsent(limits, this::compile);
    }

    boolean hasPlan(String plan) {
        return onPlan(plan) != null;
    }

    /** One limit for each period that the caller may have usage in, since whoever resets it need not know its plan. */
    CompiledPolicy everySlotOf(Caller caller, String key) {
        Stream<CompiledPolicy> compiled = Stream.of(
                        Stream.of(standard.compiled(), compiledFor(caller, key)),
                        byPlan.values().stream().map(Tier::compiled),
                        byLimits.values().stream())
                .flatMap(some -> some);
        Map<String, Limit> byPeriod = new LinkedHashMap<>();
        Stream.of(
                        policy.limits().stream(),
                        USUAL_PERIODS.stream(),
                        compiled.flatMap(each -> each.limits().stream()).map(CompiledLimit::limit))
                .flatMap(some -> some)
                .forEach(limit -> byPeriod.putIfAbsent(limit.periodName(), limit));
        return new CompiledPolicy(policy, List.copyOf(byPeriod.values()), false, false, hasher);
    }

    private Tier tierOf(@Nullable String plan) {
        Tier onPlan = onPlan(plan);
        return onPlan == null ? standard : onPlan;
    }

    private @Nullable Tier onPlan(@Nullable String plan) {
        if (plan == null || byPlan.isEmpty()) {
            return null;
        }
        Tier asSpelt = byPlan.get(plan);
        return asSpelt != null ? asSpelt : byPlan.get(Names.canonical(plan));
    }

    private Tier tier(List<Limit> configured, List<PolicyOverride> overrides, @Nullable String plan) {
        EffectiveLimits limits = EffectiveLimits.of(configured);
        for (PolicyOverride override : overrides) {
            limits = Objects.equals(override.plan(), plan) ? limits.under(override) : limits;
        }
        return new Tier(limits, compile(limits));
    }

    private CompiledPolicy compile(EffectiveLimits effective) {
        // A refusal names a limit, so a blocked caller that would be unlimited is shown the policy's.
        List<Limit> limits = effective.blocked() && effective.limits().isEmpty() ? policy.limits() : effective.limits();
        return new CompiledPolicy(policy, limits, mode == Mode.SHADOW, effective.blocked(), hasher);
    }
}

package dev.ratelimit;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.text.Names;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A policy under its current overrides, with a quota compiled for each kind of caller. */
final class LivePolicy {
    private static final int CACHED_OWN_LIMITS = 10_000;

    /** The periods that a caller's own limits are likely to have, where only another instance has seen them. */
    private static final List<Limit> USUAL_PERIODS = Limit.parseAll("1/s, 1/min, 1/h, 1/day, 1/week, 1/month");

    private final Policy policy;
    private final CallerHasher hasher;
    private final Mode mode;
    private final List<Limit> limits;
    private final CompiledPolicy standard;
    private final Map<String, CompiledPolicy> byPlan = new HashMap<>();
    private final Map<String, CompiledPolicy> byFingerprint = new HashMap<>();
    private final LoadingCache<List<Limit>, CompiledPolicy> byOwnLimits =
            Caffeine.newBuilder().maximumSize(CACHED_OWN_LIMITS).build(own -> compile("the caller's limits", own));

    LivePolicy(Policy policy, List<PolicyOverride> overrides, CallerHasher hasher) {
        this.policy = policy;
        this.hasher = hasher;
        Mode liveMode = policy.mode();
        List<Limit> liveLimits = policy.limits();
        for (PolicyOverride override : overrides) {
            liveMode = override.mode() == null ? liveMode : override.mode();
            liveLimits = override.limits() == null || override.fingerprint() != null ? liveLimits : override.limits();
        }
        mode = liveMode;
        limits = liveLimits;
        standard = compile("limit", limits);
        policy.plans().forEach((plan, planLimits) -> {
            CompiledPolicy quota = compile(plan, planLimits);
            byPlan.put(Names.canonical(plan), quota);
            byPlan.put(plan, quota);
        });
        for (PolicyOverride override : overrides) {
            if (override.fingerprint() != null && override.limits() != null) {
                byFingerprint.put(override.fingerprint(), compile("limit", override.limits()));
            }
        }
    }

    Policy policy() {
        return policy;
    }

    Mode mode() {
        return mode;
    }

    List<Limit> limits() {
        return limits;
    }

    /** An operator's override for the caller wins over the caller's own limits, and those over its plan. */
    CompiledPolicy quotaFor(Caller caller, String key) {
        CompiledPolicy overridden = byFingerprint.isEmpty() ? null : byFingerprint.get(hasher.hash(key));
        if (overridden != null) {
            return overridden;
        }
        List<Limit> own = caller.limitsOn(policy);
        if (own != null && !policy.isGlobal()) {
            return byOwnLimits.get(own);
        }
        CompiledPolicy onPlan = onPlan(caller.plan());
        return onPlan == null ? standard : onPlan;
    }

    boolean hasPlan(String plan) {
        return onPlan(plan) != null;
    }

    /** One rule for each slot that the caller may have usage in, since whoever resets it need not know its plan. */
    CompiledPolicy everySlotOf(Caller caller, String key) {
        Map<String, CompiledLimit> bySlot = new LinkedHashMap<>();
        policy.limits().forEach(limit -> putBySlot(bySlot, List.of(CompiledLimit.of(policy, limit))));
        USUAL_PERIODS.forEach(limit -> putBySlot(bySlot, List.of(CompiledLimit.of(policy, limit))));
        putBySlot(bySlot, standard.rules());
        putBySlot(bySlot, quotaFor(caller, key).rules());
        byPlan.values().forEach(quota -> putBySlot(bySlot, quota.rules()));
        byOwnLimits.asMap().values().forEach(quota -> putBySlot(bySlot, quota.rules()));
        return new CompiledPolicy(policy, List.copyOf(bySlot.values()), false, hasher);
    }

    private static void putBySlot(Map<String, CompiledLimit> bySlot, List<CompiledLimit> rules) {
        rules.forEach(rule -> bySlot.putIfAbsent(rule.slot(), rule));
    }

    private @Nullable CompiledPolicy onPlan(@Nullable String plan) {
        if (plan == null || byPlan.isEmpty()) {
            return null;
        }
        CompiledPolicy asSpelt = byPlan.get(plan);
        return asSpelt != null ? asSpelt : byPlan.get(Names.canonical(plan));
    }

    private CompiledPolicy compile(String setting, List<Limit> someLimits) {
        PolicyChecks.checkLimits(policy, setting, someLimits);
        List<CompiledLimit> rules = someLimits.stream()
                .map(limit -> CompiledLimit.of(policy, limit))
                .toList();
        return new CompiledPolicy(policy, rules, mode == Mode.SHADOW, hasher);
    }
}

package dev.ratelimit;

import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.OverrideStore;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Changes policies without a restart. A change applies here at once and on the other instances within 2 s, and it
 * outlives them all. Each lasts for its {@code duration} or, if that is null, until it is removed.
 *
 * <p>A method that changes something throws {@link IllegalArgumentException} if the change is invalid, and {@link
 * StoreUnavailableException} if Redis cannot be reached. Overrides in force stay so during an outage.
 */
public final class Overrides {
    private final PolicyRegistry policies;
    private final OverrideStore overrideStore;
    private final CallerHasher hasher;
    private final Clock clock;
    private final List<BiConsumer<Policy, PolicyOverride>> checks = new CopyOnWriteArrayList<>();

    Overrides(PolicyRegistry policies, OverrideStore overrideStore, CallerHasher hasher, Clock clock) {
        this.policies = policies;
        this.overrideStore = overrideStore;
        this.hasher = hasher;
        this.clock = clock;
        overrideStore.subscribe(policies.codec().secretTag(), policies::changed);
    }

    /** Starts an override of any kind: {@code on("api").plan("free").reason("abuse").block()}. */
    public OverrideBuilder on(String policy) {
        Policy target = policies.get(policy).policy();
        return new OverrideBuilder(target, hasher, clock, override -> put(target, override));
    }

    /** Replaces a policy's limits of the periods that these name, and leaves its plans as they are. */
    public PolicyOverride setLimit(String policy, List<Limit> limits, @Nullable Duration duration) {
        return on(policy).duration(duration).setLimit(limits);
    }

    public PolicyOverride setMode(String policy, Mode mode, @Nullable Duration duration) {
        return on(policy).duration(duration).setMode(mode);
    }

    /**
     * Replaces one caller's limits of the periods that these name, whatever its plan. With none, the caller is
     * unlimited. An id such as {@code acme+*} is taken as a {@linkplain OverrideBuilder#callers pattern}.
     */
    public PolicyOverride setCallerLimit(
            String policy, Caller caller, List<Limit> limits, @Nullable Duration duration) {
        OverrideBuilder builder = on(policy).duration(duration);
        return (OverrideBuilder.isPattern(caller.id()) ? builder.callers(caller.id()) : builder.caller(caller))
                .setLimit(limits);
    }

    /** The overrides, as this instance last saw them. */
    public List<PolicyOverride> list() {
        return policies.overrides();
    }

    /** Why a listed override has no effect on this instance, as after a change to the key secret or to its policy. */
    public Optional<String> whyIgnored(PolicyOverride override) {
        return Optional.ofNullable(policies.whyIgnored(override));
    }

    /** The limits in force on a plan, or on none, for a caller that has neither limits nor an override of its own. */
    public EffectiveLimits limitsOn(String policy, @Nullable String plan) {
        return policies.get(policy).limitsOn(plan);
    }

    /**
     * The limits that result from an override, for a caller that has none of its own.
     *
     * @param plan the caller's plan, if the override is for callers
     */
    public EffectiveLimits limitsUnder(PolicyOverride override, @Nullable String plan) {
        return override.fingerprint() == null
                ? limitsOn(override.policy(), override.plan())
                : limitsOn(override.policy(), plan).under(override);
    }

    /** Removes the override with this {@linkplain PolicyOverride#id id}, and says whether there was one. */
    public boolean remove(String id) {
        return overrideStore.remove(id);
    }

    /** Adds a check on new overrides, which refuses one by throwing {@link IllegalArgumentException}. */
    public void addCheck(BiConsumer<Policy, PolicyOverride> check) {
        checks.add(check);
    }

    private void put(Policy policy, PolicyOverride override) {
        if (override.limits() != null) {
            PolicyChecks.checkLimits(policy, "limit", override.limits());
        }
        checks.forEach(check -> check.accept(policy, override));
        if (!overrideStore.put(policies.codec().encode(override, asFirstFormat(policy, override)))) {
            throw new IllegalArgumentException("There are " + OverrideStore.CAPACITY
                    + " overrides already. Remove some, or let a Caller carry its own limits");
        }
    }

    /**
     * The limits with which format 1 says the same, or null if it cannot. It knows no plans, groups or blocks, and its
     * limits replace all others, so a caller's must name each period that the caller could have had.
     */
    private @Nullable List<Limit> asFirstFormat(Policy policy, PolicyOverride override) {
        List<Limit> named = override.limits();
        if (override.kind() == Kind.MODE) {
            return List.of();
        }
        if (named == null || override.plan() != null || override.wildcards() != null) {
            return null;
        }
        if (override.fingerprint() == null) {
            return named.isEmpty()
                    ? null
                    : EffectiveLimits.of(policy.limits()).under(override).limits();
        }
        List<@Nullable String> plans = new ArrayList<>(policy.plans().keySet());
        plans.add(null);
        boolean namesAll = plans.stream()
                .allMatch(plan -> limitsUnder(override, plan).limits().size() == named.size());
        return namesAll ? named : null;
    }
}

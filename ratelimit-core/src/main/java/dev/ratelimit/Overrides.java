package dev.ratelimit;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.text.Durations;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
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
    }

    /** Replaces a policy's limit, and leaves its plans as they are. */
    public PolicyOverride setLimit(String policy, List<Limit> limits, @Nullable Duration duration) {
        Policy target = policies.get(policy).policy();
        if (limits.isEmpty()) {
            throw new InvalidPolicyException(target.name(), "limit", "it is empty; to lift it, set the mode to off");
        }
        return post(target, new PolicyOverride(target.id(), null, List.copyOf(limits), null, expiry(duration)));
    }

    public PolicyOverride setMode(String policy, Mode mode, @Nullable Duration duration) {
        Policy target = policies.get(policy).policy();
        return post(target, new PolicyOverride(target.id(), null, null, mode, expiry(duration)));
    }

    /** Gives one caller other limits, whatever its plan. With none, the caller is unlimited. */
    public PolicyOverride setCallerLimit(
            String policy, Caller caller, List<Limit> limits, @Nullable Duration duration) {
        Policy target = policies.get(policy).policy();
        if (target.isGlobal()) {
            throw new InvalidPolicyException(
                    target.name(), "key", "a global policy has no callers; override the policy's limit");
        }
        String fingerprint = hasher.hash(target.keyOf(caller));
        return post(target, new PolicyOverride(target.id(), fingerprint, List.copyOf(limits), null, expiry(duration)));
    }

    /** The overrides in force, as this instance last saw them. */
    public List<PolicyOverride> list() {
        return policies.overrides();
    }

    /** Removes the override with this {@linkplain PolicyOverride#id id}, and says whether there was one. */
    public boolean remove(String id) {
        return await(overrideStore.remove(id));
    }

    /** Adds a check on new overrides, which refuses one by throwing {@link IllegalArgumentException}. */
    public void addCheck(BiConsumer<Policy, PolicyOverride> check) {
        checks.add(check);
    }

    private PolicyOverride post(Policy policy, PolicyOverride override) {
        if (override.limits() != null) {
            PolicyChecks.checkLimits(policy, "limit", override.limits());
        }
        checks.forEach(check -> check.accept(policy, override));
        if (!await(overrideStore.post(override.id(), override.encode(), override.expiry()))) {
            throw new IllegalArgumentException("There are " + OverrideStore.CAPACITY
                    + " overrides already. Remove some, or let a Caller carry its own limits");
        }
        return override;
    }

    private @Nullable Instant expiry(@Nullable Duration duration) {
        if (duration == null) {
            return null;
        }
        if (duration.isNegative() || duration.isZero() || duration.compareTo(Durations.LONGEST) > 0) {
            throw new IllegalArgumentException("An override's duration must be above 0 and at most 366 days");
        }
        return clock.instant().plus(duration).truncatedTo(ChronoUnit.MILLIS);
    }

    private static boolean await(CompletableFuture<Boolean> change) {
        try {
            return change.join();
        } catch (CompletionException e) {
            throw new StoreUnavailableException("Redis did not confirm the change to the overrides", e.getCause());
        }
    }
}

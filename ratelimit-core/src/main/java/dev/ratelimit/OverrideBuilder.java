package dev.ratelimit;

import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Says whom an override is for, why and for how long. {@link #setLimit}, {@link #block} or {@link #setMode} then makes
 * it. With no plan, caller or group, it is for the callers that the policy's own limit applies to.
 */
public final class OverrideBuilder {
    private static final int LONGEST_REASON = 200;
    private static final int LONGEST_NAME = 100;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}]");

    private final Policy policy;
    private final CallerHasher hasher;
    private final Clock clock;
    private final Consumer<PolicyOverride> store;
    private @Nullable String plan;
    private @Nullable String fingerprint;
    private @Nullable String wildcards;
    private @Nullable String callerName;
    private @Nullable Duration duration;
    private @Nullable String operator;
    private @Nullable String reason;

    OverrideBuilder(Policy policy, CallerHasher hasher, Clock clock, Consumer<PolicyOverride> store) {
        this.policy = policy;
        this.hasher = hasher;
        this.clock = clock;
        this.store = store;
    }

    /** Whether an id such as {@code acme+*} is a pattern that {@link #callers} takes. */
    public static boolean isPattern(String id) {
        return CallerOverrides.isPattern(id);
    }

    /** For the callers on one of the policy's plans. */
    public OverrideBuilder plan(String plan) {
        requireNoTarget();
        if (policy.planOf(Caller.of("", plan)).isEmpty()) {
            throw new InvalidPolicyException(
                    policy.name(),
                    "plans",
                    "there is no plan " + Names.quote(plan) + " among "
                            + policy.plans().keySet());
        }
        this.plan = Names.canonical(plan);
        return this;
    }

    /** For one caller, whatever its plan. A {@code *} in its id is no wildcard. */
    public OverrideBuilder caller(Caller caller) {
        requireNoTarget();
        if (policy.isGlobal()) {
            throw new InvalidPolicyException(
                    policy.name(), "key", "a global policy has no callers; override the policy's limit");
        }
        fingerprint = hasher.fingerprint(policy.keyOf(caller));
        return this;
    }

    /**
     * For each caller whose id joins parts with {@code +} as the pattern does, where {@code *} stands for any part:
     * {@code acme+*} is all of acme's users. Each keeps a budget of its own.
     */
    public OverrideBuilder callers(String pattern) {
        String shape = CallerOverrides.wildcardsOf(pattern);
        if (!isPattern(pattern) || !shape.contains("_")) {
            throw new IllegalArgumentException(
                    "A pattern gives some parts of a joined key, and * for the others, as in acme+*");
        }
        caller(Caller.of(pattern));
        wildcards = shape;
        return this;
    }

    /** Lists the override under this name beside its fingerprint. Never give a secret, such as an API key. */
    public OverrideBuilder callerName(@Nullable String callerName) {
        this.callerName = printable(callerName, LONGEST_NAME);
        return this;
    }

    /** How long it lasts; null, the default, means until it is removed. */
    public OverrideBuilder duration(@Nullable Duration duration) {
        if (duration != null
                && (duration.isNegative() || duration.isZero() || duration.compareTo(Durations.LONGEST) > 0)) {
            throw new IllegalArgumentException("An override's duration must be above 0 and at most 366 days");
        }
        this.duration = duration;
        return this;
    }

    /** Who makes it. */
    public OverrideBuilder operator(@Nullable String operator) {
        this.operator = printable(operator, LONGEST_NAME);
        return this;
    }

    /** Why, in at most 200 characters, which are stored and logged as they are. */
    public OverrideBuilder reason(@Nullable String reason) {
        if (reason != null && reason.length() > LONGEST_REASON) {
            throw new IllegalArgumentException("An override's reason takes at most " + LONGEST_REASON + " characters");
        }
        this.reason = printable(reason, LONGEST_REASON);
        return this;
    }

    /** Replaces the limits of the periods that these name, and keeps the others. With none, it lifts all. */
    public PolicyOverride setLimit(List<Limit> limits) {
        return make(limits.isEmpty() ? Kind.ALL_LIMITS : Kind.PERIODS, List.copyOf(limits), null);
    }

    /** Refuses every request, with {@link Refusal#BLOCKED}. */
    public PolicyOverride block() {
        return make(Kind.BLOCK, null, null);
    }

    public PolicyOverride setMode(Mode mode) {
        if (plan != null || fingerprint != null) {
            throw new IllegalArgumentException(
                    "A mode is for a whole policy. To exempt a caller or a plan, give it the limit 'unlimited'");
        }
        return make(Kind.MODE, null, mode);
    }

    private PolicyOverride make(Kind kind, @Nullable List<Limit> limits, @Nullable Mode mode) {
        Instant now = clock.instant();
        PolicyOverride override = new PolicyOverride(
                policy.id(),
                plan,
                fingerprint,
                wildcards,
                fingerprint == null ? null : callerName,
                kind,
                limits,
                mode,
                duration == null ? null : now.plus(duration).truncatedTo(ChronoUnit.MILLIS),
                now.truncatedTo(ChronoUnit.MILLIS),
                operator,
                reason);
        store.accept(override);
        return override;
    }

    private void requireNoTarget() {
        if (plan != null || fingerprint != null) {
            throw new IllegalArgumentException("An override is for one plan, one caller or one pattern");
        }
    }

    private static @Nullable String printable(@Nullable String text, int longest) {
        if (text == null || text.isBlank()) {
            return null;
        }
        String cut = text.length() > longest ? text.substring(0, longest) + "..." : text;
        return UNPRINTABLE.matcher(cut).replaceAll(" ");
    }
}

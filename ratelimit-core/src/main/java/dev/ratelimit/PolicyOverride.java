package dev.ratelimit;

import dev.ratelimit.text.Names;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One change to a policy that was made without a restart: to its mode, or to the limits of the policy, a plan, a caller
 * or a group of callers.
 *
 * @param policy the policy's {@linkplain Policy#id id}
 * @param plan the plan that it is for, in its canonical spelling
 * @param fingerprint the {@linkplain RateLimiter#fingerprint hash} of the caller, or of the group's pattern
 * @param wildcards for a group, its pattern with {@code _} for each part that is given, such as {@code _+*}
 * @param callerName whose it is, if that was {@linkplain OverrideBuilder#callerName given}
 * @param limits the limits that it names, none meaning unlimited; null if it blocks or changes the mode
 * @param expiry when it lapses, or null if it stays until it is removed
 * @param setAt null for an override in stored format 1
 */
public record PolicyOverride(
        String policy,
        @Nullable String plan,
        @Nullable String fingerprint,
        @Nullable String wildcards,
        @Nullable String callerName,
        Kind kind,
        @Nullable List<Limit> limits,
        @Nullable Mode mode,
        @Nullable Instant expiry,
        @Nullable Instant setAt,
        @Nullable String operator,
        @Nullable String reason) {

    /** What an override does. */
    public enum Kind {
        /** Replaces the limits of the periods that it names, and keeps the others. */
        PERIODS,
        /** Replaces every limit: {@code unlimited}, and the limits of an override in stored format 1. */
        ALL_LIMITS,
        /** Refuses every request. */
        BLOCK,
        /** Sets the policy's mode. */
        MODE
    }

    /** Names what is overridden. A later override with the same id replaces this one. */
    public String id() {
        if (fingerprint != null) {
            return policy + (wildcards == null ? ":" : ":callers=") + fingerprint;
        }
        return policy + (kind == Kind.MODE ? ":mode" : plan == null ? ":limit" : ":plan=" + plan);
    }

    boolean hasLapsedAt(Instant now) {
        return expiry != null && !now.isBefore(expiry);
    }

    /** For the log, so without the caller's name. */
    @Override
    public String toString() {
        Object value = kind == Kind.BLOCK ? "blocked" : limits == null ? mode : limits.isEmpty() ? "unlimited" : limits;
        return id() + " = " + value
                + (expiry == null ? "" : " until " + expiry)
                + (operator == null ? "" : ", by " + Names.quote(operator))
                + (reason == null ? "" : ", for " + Names.quote(reason));
    }
}

package dev.ratelimit;

import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One change to a policy that was made without a restart: to its mode, to its limit, or to one caller's limit.
 *
 * @param policy the policy's {@linkplain Policy#id id}
 * @param fingerprint the {@linkplain RateLimiter#fingerprint caller} that it is for, or null for the whole policy
 * @param limits the new limits, none meaning unlimited; null if it changes the mode
 * @param mode the new mode; null if it changes limits
 * @param expiry when it lapses, or null if it stays until it is removed
 */
public record PolicyOverride(
        String policy,
        @Nullable String fingerprint,
        @Nullable List<Limit> limits,
        @Nullable Mode mode,
        @Nullable Instant expiry) {

    private static final String FORMAT = "1";

    /** Names what is overridden. A later override with the same id replaces this one. */
    public String id() {
        return policy + ":" + (mode != null ? "mode" : fingerprint == null ? "limit" : fingerprint);
    }

    boolean hasLapsedAt(Instant now) {
        return expiry != null && !now.isBefore(expiry);
    }

    /** The stored form: {@code format|fingerprint|limits|mode|expiry|policy}, with absent fields empty. */
    String encode() {
        return String.join(
                "|",
                FORMAT,
                fingerprint == null ? "" : fingerprint,
                limits == null ? "" : limits.stream().map(Limit::toString).collect(Collectors.joining(", ")),
                mode == null ? "" : mode.name(),
                expiry == null ? "" : expiry.toString(),
                policy);
    }

    static PolicyOverride decode(String text) {
        String[] fields = text.split("\\|", 6);
        if (fields.length < 6 || !fields[0].equals(FORMAT)) {
            throw new IllegalArgumentException("it is not in format " + FORMAT);
        }
        Mode mode = fields[3].isEmpty() ? null : Mode.valueOf(fields[3]);
        List<Limit> limits = fields[2].isEmpty() ? List.of() : Limit.parseAll(fields[2]);
        return new PolicyOverride(
                fields[5],
                fields[1].isEmpty() ? null : fields[1],
                mode == null ? limits : null,
                mode,
                fields[4].isEmpty() ? null : Instant.parse(fields[4]));
    }

    @Override
    public String toString() {
        Object value = limits == null ? mode : limits.isEmpty() ? "unlimited" : limits;
        return id() + " = " + value + (expiry == null ? "" : " until " + expiry);
    }
}

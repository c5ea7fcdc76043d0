package dev.ratelimit;

import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.store.StoredOverride;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The stored forms of an override, in which absent fields are empty.
 *
 * <pre>
 * 1|fingerprint|limits|mode|expiry|policy
 * 2|policy|plan|fingerprint|wildcards|caller's name|kind|limits|mode|expiry|set at|operator|reason
 * </pre>
 *
 * <p>In format 1 the limits replace all others. Format 2 escapes {@code %} and {@code |}, and may gain fields at its
 * end.
 */
final class OverrideCodec {
    private final KeySecret secret;

    OverrideCodec(KeySecret secret) {
        this.secret = secret;
    }

    /**
     * Format 1 instances are given the override only if {@code asFirstFormat} says how it would mean the same there.
     */
    StoredOverride encode(PolicyOverride override, @Nullable List<Limit> asFirstFormat) {
        String name = override.callerName();
        String fingerprint = override.fingerprint();
        String text = join(
                field -> field.replace("%", "%25").replace("|", "%7C"),
                "2",
                override.policy(),
                override.plan(),
                fingerprint,
                override.wildcards(),
                name == null || fingerprint == null ? null : secret.encrypt(name, fingerprint),
                override.kind().name(),
                textOf(override.limits()),
                nameOf(override.mode()),
                override.expiry(),
                override.setAt(),
                override.operator(),
                override.reason());
        String firstFormat = asFirstFormat == null
                ? text
                : join(
                        field -> field,
                        "1",
                        fingerprint,
                        textOf(asFirstFormat),
                        nameOf(override.mode()),
                        override.expiry(),
                        override.policy());
        return new StoredOverride(override.id(), text, firstFormat, secret.tag(), override.expiry());
    }

    /** Throws {@link RuntimeException} if the text is in neither format. */
    PolicyOverride decode(StoredOverride stored) {
        String[] first = stored.text().split("\\|", 6);
        if (first[0].equals("1") && first.length == 6) {
            Mode mode = parse(first[3], Mode::valueOf);
            return new PolicyOverride(
                    first[5],
                    null,
                    orNull(first[1]),
                    null,
                    null,
                    mode == null ? Kind.ALL_LIMITS : Kind.MODE,
                    mode == null ? limitsIn(first[2]) : null,
                    mode,
                    parse(first[4], Instant::parse),
                    null,
                    null,
                    null);
        }
        String[] fields = Arrays.stream(stored.text().split("\\|", -1))
                .map(field -> field.replace("%7C", "|").replace("%25", "%"))
                .toArray(String[]::new);
        if (!fields[0].equals("2") || fields.length < 13) {
            throw new IllegalArgumentException("it is in neither format 1 nor format 2");
        }
        Kind kind = Kind.valueOf(fields[6]);
        return new PolicyOverride(
                fields[1],
                orNull(fields[2]),
                orNull(fields[3]),
                orNull(fields[4]),
                isUnderOtherSecret(stored) ? null : parse(fields[5], name -> secret.decrypt(name, fields[3])),
                kind,
                kind == Kind.MODE || kind == Kind.BLOCK ? null : limitsIn(fields[7]),
                parse(fields[8], Mode::valueOf),
                parse(fields[9], Instant::parse),
                parse(fields[10], Instant::parse),
                orNull(fields[11]),
                orNull(fields[12]));
    }

    boolean isUnderOtherSecret(StoredOverride stored) {
        return !stored.secretTag().isEmpty() && !stored.secretTag().equals(secret.tag());
    }

    String secretTag() {
        return secret.tag();
    }

    private static String join(Function<String, String> escape, @Nullable Object... fields) {
        return Arrays.stream(fields)
                .map(field -> escape.apply(Objects.toString(field, "")))
                .collect(Collectors.joining("|"));
    }

    private static String textOf(@Nullable List<Limit> limits) {
        return limits == null ? "" : limits.stream().map(Limit::toString).collect(Collectors.joining(", "));
    }

    private static String nameOf(@Nullable Mode mode) {
        return mode == null ? "" : mode.name();
    }

    private static List<Limit> limitsIn(String field) {
        return field.isEmpty() ? List.of() : Limit.parseAll(field);
    }

    private static @Nullable String orNull(String field) {
        return field.isEmpty() ? null : field;
    }

    private static <T> @Nullable T parse(String field, Function<String, T> parser) {
        return field.isEmpty() ? null : parser.apply(field);
    }
}

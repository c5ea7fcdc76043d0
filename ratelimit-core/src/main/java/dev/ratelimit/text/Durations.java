package dev.ratelimit.text;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations in the units that limits use. */
public final class Durations {
    public static final Duration LONGEST = Duration.ofDays(366);

    private static final Pattern DURATION = Pattern.compile("(\\d[\\d_]*)([a-z]*)");

    private Durations() {}

    /**
     * Reads {@code 500ms}, {@code 15 minutes} or {@code PT15M}. Only zero may go without a unit.
     *
     * @throws IllegalArgumentException if the text is no duration of at most 366 days; the message gives the remedy
     */
    public static Duration parse(String text) {
        try {
            Duration duration = read(TypedText.squeeze(text));
            if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
                throw new IllegalArgumentException("it must be between 0 and 366 days");
            }
            return duration;
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw new IllegalArgumentException(Names.quote(text) + " is not a duration: " + e.getMessage(), e);
        }
    }

    /** The time as stores count it. */
    public static long epochMicros(Clock clock) {
        Instant now = clock.instant();
        return now.getEpochSecond() * 1_000_000 + now.getNano() / 1000;
    }

    public static long toMicros(Duration duration) {
        return duration.toNanos() / 1000;
    }

    /** Whole seconds, rounded up so that a caller who waits them is not early. */
    public static long ceilSeconds(Duration duration) {
        return duration.getSeconds() + (duration.getNano() > 0 ? 1 : 0);
    }

    public static Duration ofMicros(long micros) {
        return micros == 0 ? Duration.ZERO : Duration.ofSeconds(micros / 1_000_000, micros % 1_000_000 * 1000);
    }

    private static Duration read(String squeezed) {
        if (squeezed.startsWith("p")) {
            return Duration.parse(squeezed);
        }
        Matcher matcher = DURATION.matcher(squeezed);
        if (!matcher.matches()) {
            throw new IllegalArgumentException("write a whole number and a unit, such as 500ms, 30s or 15min");
        }
        long count = TypedText.number(matcher.group(1));
        if (!matcher.group(2).isEmpty()) {
            return PeriodUnit.parse(matcher.group(2)).length.multipliedBy(count);
        }
        if (count != 0) {
            throw new IllegalArgumentException("it needs a unit, such as " + count + "s or " + count + "ms");
        }
        return Duration.ZERO;
    }
}

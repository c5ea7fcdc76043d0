package dev.ratelimit.text;

import java.time.Duration;
import java.util.List;

/** The units of limits and durations. */
public enum PeriodUnit {
    MILLISECOND(Duration.ofMillis(1), "ms", "ms", "msec", "milli", "millisecond"),
    SECOND(Duration.ofSeconds(1), "s", "s", "sec", "second"),
    MINUTE(Duration.ofMinutes(1), "min", "m", "minute"),
    HOUR(Duration.ofHours(1), "h", "h", "hr", "hour"),
    DAY(Duration.ofDays(1), "day", "d"),
    WEEK(Duration.ofDays(7), "week", "w", "wk"),
    /** As a plain duration, a month is as long as the longest. */
    MONTH(Duration.ofDays(31), "month", "months", "mo", "mon", "mth");

    public final Duration length;
    private final String alone;
    private final String afterNumber;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> otherSpellings;

    PeriodUnit(Duration length, String alone, String afterNumber, String... otherSpellings) {
        this.length = length;
        this.alone = alone;
        this.afterNumber = afterNumber;
        this.otherSpellings = List.of(otherSpellings);
    }

    public static PeriodUnit parse(String word) {
        for (PeriodUnit unit : values()) {
            if (unit.isSpelt(word)) {
                return unit;
            }
        }
        throw new IllegalArgumentException(Names.quote(word) + " is not a unit; use ms, s, min, h, day, week or month");
    }

    /** The longest unit of fixed length that divides the duration. */
    public static PeriodUnit dividing(Duration duration) {
        PeriodUnit longest = MILLISECOND;
        for (PeriodUnit unit : values()) {
            if (unit != MONTH && duration.toMillis() % unit.length.toMillis() == 0) {
                longest = unit;
            }
        }
        return longest;
    }

    public String format(long count) {
        return count == 1 ? alone : count + afterNumber;
    }

    private boolean isSpelt(String word) {
        String singular = word.length() > 2 && word.endsWith("s") ? word.substring(0, word.length() - 1) : word;
        return singular.equals(alone) || word.equals(afterNumber) || otherSpellings.contains(singular);
    }
}

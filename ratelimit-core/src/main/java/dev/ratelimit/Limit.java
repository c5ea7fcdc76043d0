package dev.ratelimit;

import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import dev.ratelimit.text.PeriodUnit;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** So many tokens per period, from 1 to 10^12 and from 10 ms to 366 days, or so many requests at the same time. */
public final class Limit {
    /** The most tokens that a limit holds, and so the largest cost that can ever fit. */
    public static final long MAX_TOKENS = 1_000_000_000_000L;

    /** Keeps every moment that an algorithm computes exact in Lua's doubles. */
    public static final Duration LONGEST_REFILL = Duration.ofDays(3653);

    /** Redis keeps an entry for each, and reads them all every few seconds. */
    private static final long MAX_CONCURRENT = 100_000;

    private static final Duration SHORTEST_PERIOD = Duration.ofMillis(10);

    private final long tokens;
    private final Duration period;
    private final int months;
    private final long capacity;

    private Limit(long tokens, Duration period, int months, long capacity) {
        if (tokens < 1 || tokens > MAX_TOKENS) {
            throw new IllegalArgumentException("the tokens must be between 1 and 1_000_000_000_000");
        }
        this.tokens = tokens;
        this.period = period;
        this.months = months;
        this.capacity = capacity;
    }

    /**
     * Reads {@code <tokens>/<period>[ burst <n>]}, such as {@code 60/min} or {@code 100 per minute}, or {@code <n>
     * concurrent}.
     *
     * @throws IllegalArgumentException if the text is not exactly one limit; the message gives the remedy
     */
    public static Limit parse(String text) {
        List<Limit> limits = LimitParser.parse(text);
        if (limits.size() > 1) {
            throw new IllegalArgumentException(Names.quote(text) + " is several limits where one is expected");
        }
        return limits.get(0);
    }

    /** Reads several texts, each one limit or several with commas between them. */
    public static List<Limit> parseAll(String... texts) {
        return Arrays.stream(texts)
                .flatMap(text -> LimitParser.parse(text).stream())
                .toList();
    }

    /** As {@link #parseAll}, for a plan or one caller, where the word {@code unlimited} stands for no limits. */
    public static List<Limit> parseAllOrUnlimited(String... texts) {
        return texts.length == 1 && texts[0].strip().equalsIgnoreCase("unlimited") ? List.of() : parseAll(texts);
    }

    /** A limit over a period of whole milliseconds. */
    public static Limit of(long tokens, Duration period) {
        if (period.compareTo(SHORTEST_PERIOD) < 0
                || period.compareTo(Durations.LONGEST) > 0
                || period.toNanos() % 1_000_000 != 0) {
            throw new IllegalArgumentException("the period must be whole milliseconds, between 10 ms and 366 days");
        }
        return new Limit(tokens, period, 0, tokens);
    }

    /** A limit on the requests that run at the same time, whatever their cost. */
    public static Limit concurrent(long requests) {
        if (requests < 1 || requests > MAX_CONCURRENT) {
            throw new IllegalArgumentException("the concurrent requests must be between 1 and 100_000");
        }
        return new Limit(requests, Duration.ZERO, 0, requests);
    }

    /** A limit per calendar month. */
    public static Limit perMonth(long tokens) {
        return perMonths(tokens, 1);
    }

    static Limit perMonths(long tokens, long months) {
        if (months < 1 || months > 12) {
            throw new IllegalArgumentException("the period must be between 1 and 12 months");
        }
        return new Limit(tokens, PeriodUnit.MONTH.length.multipliedBy(months), (int) months, tokens);
    }

    /** The same rate with a token bucket of another size. */
    public Limit withBurst(long burst) {
        if (isConcurrent()) {
            throw new IllegalArgumentException("a concurrency limit has no burst");
        }
        if (months > 0) {
            throw new IllegalArgumentException("a month is a calendar window and has no burst");
        }
        if (burst < 1 || burst > MAX_TOKENS) {
            throw new IllegalArgumentException("the burst must be between 1 and 1_000_000_000_000");
        }
        if ((double) burst / tokens * period.toMillis() > LONGEST_REFILL.toMillis()) {
            throw new IllegalArgumentException("the burst would take over ten years to refill; lower it");
        }
        return new Limit(tokens, period, 0, burst);
    }

    public long tokens() {
        return tokens;
    }

    /** Whether it limits the requests that run at the same time. Its tokens are then their number. */
    public boolean isConcurrent() {
        return period.isZero();
    }

    /** The period, in which a calendar month stands as 31 days. It is zero for a concurrency limit. */
    public Duration period() {
        return period;
    }

    /** The burst, or else the tokens: the largest cost that fits. */
    public long capacity() {
        return capacity;
    }

    /** How many calendar months the period is, or zero if it has a fixed length. */
    public int months() {
        return months;
    }

    /** The period in its one canonical spelling, such as {@code min} or {@code 15m}. */
    public String periodName() {
        if (isConcurrent()) {
            return "concurrent";
        }
        PeriodUnit unit = months > 0 ? PeriodUnit.MONTH : PeriodUnit.dividing(period);
        // Each 429 names its limit, and Duration.dividedBy goes through BigDecimal.
        return unit.format(period.toMillis() / unit.length.toMillis());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Limit that
                && tokens == that.tokens
                && period.equals(that.period)
                && months == that.months
                && capacity == that.capacity;
    }

    @Override
    public int hashCode() {
        return Objects.hash(tokens, period, months, capacity);
    }

    /** The limit in a form that {@link #parse} reads. */
    @Override
    public String toString() {
        return tokens + (isConcurrent() ? " " : "/") + periodName() + (capacity == tokens ? "" : " burst " + capacity);
    }
}

package dev.ratelimit.store;

import dev.ratelimit.Limit;
import dev.ratelimit.text.Durations;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;

/** Windows of whole days or months that begin at midnight in a zone. Weeks begin on Monday. */
public final class CalendarWindows {
    private static final LocalDate FIRST_MONTH = LocalDate.of(1970, 1, 1);
    private static final LocalDate FIRST_MONDAY = LocalDate.of(1970, 1, 5);

    private final ZoneId zone;
    private final int months;
    private final long days;
    private volatile Bounds latest = new Bounds(0, 0, 0, 0);

    public CalendarWindows(Limit limit, ZoneId zone) {
        this.zone = zone;
        this.months = limit.months();
        this.days = limit.period().toDays();
    }

    /** The edges, in epoch microseconds, of the window from {@code start} to {@code end} and of its two neighbours. */
    public record Bounds(long previousStart, long start, long end, long nextEnd) {}

    public Bounds around(long epochMicros) {
        Bounds bounds = latest;
        if (epochMicros < bounds.start || epochMicros >= bounds.end) {
            bounds = compute(epochMicros);
            latest = bounds;
        }
        return bounds;
    }

    /** A sliding window asks about the next window on each request, which must not push this one out of the cache. */
    public long endOf(long epochMicros) {
        Bounds bounds = latest;
        return epochMicros >= bounds.end && epochMicros < bounds.nextEnd ? bounds.nextEnd : around(epochMicros).end;
    }

    private Bounds compute(long epochMicros) {
        LocalDate today = LocalDate.ofInstant(Instant.EPOCH.plus(Durations.ofMicros(epochMicros)), zone);
        long index = months > 0
                ? Math.floorDiv(FIRST_MONTH.until(today).toTotalMonths(), months)
                : Math.floorDiv(today.toEpochDay() - firstDay().toEpochDay(), days);
        // Where clocks go back across midnight, yesterday's date shows again after today has begun.
        if (epochMicros >= startOf(index + 1)) {
            index++;
        }
        return new Bounds(startOf(index - 1), startOf(index), startOf(index + 1), startOf(index + 2));
    }

    private long startOf(long index) {
        LocalDate date =
                months > 0 ? FIRST_MONTH.plusMonths(index * months) : firstDay().plusDays(index * days);
        return date.atStartOfDay(zone).toEpochSecond() * 1_000_000;
    }

    private LocalDate firstDay() {
        return days % 7 == 0 ? FIRST_MONDAY : FIRST_MONTH;
    }
}

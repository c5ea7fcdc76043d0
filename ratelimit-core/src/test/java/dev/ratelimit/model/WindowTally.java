package dev.ratelimit.model;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;

/** Either window, as a count for every window that there has ever been. */
final class WindowTally implements Tally {
    /** Numbers the windows. */
    record Windows(LongUnaryOperator numberAt, LongUnaryOperator startOf) {}

    private final boolean sliding;
    private final Windows windows;
    private final Map<Object, Long> counts = new HashMap<>();
    private long lastWritten;

    WindowTally(boolean sliding, Windows windows) {
        this.sliding = sliding;
        this.windows = windows;
    }

    static Windows every(Duration period) {
        long micros = TimeUnit.MICROSECONDS.convert(period);
        return new Windows(moment -> moment / micros, number -> number * micros);
    }

    /** Counted from the start of 1970, or for weeks from its first Monday. */
    static Windows calendar(ZoneId zone, long length, ChronoUnit unit) {
        LocalDate first = LocalDate.of(1970, 1, length % 7 == 0 ? 5 : 1);
        return new Windows(
                moment -> unit.between(first, LocalDate.ofInstant(Instant.ofEpochMilli(moment / 1000), zone)) / length,
                number -> first.plus(number * length, unit).atStartOfDay(zone).toEpochSecond() * 1_000_000);
    }

    @Override
    public Ratio usedAt(Terms terms, long moment) {
        long window = windowAt(moment);
        long start = windows.startOf().applyAsLong(window);
        long end = windows.startOf().applyAsLong(window + 1);
        long previous = sliding ? Math.min(count(window - 1), terms.limit().tokens()) : 0;
        return Ratio.of(end - Math.max(start, moment), end - start)
                .times(previous)
                .plus(count(window));
    }

    @Override
    public Object charge(Terms terms, long tokens, long now) {
        lastWritten = windowAt(now);
        counts.merge(lastWritten, tokens, Long::sum);
        return lastWritten;
    }

    @Override
    public void refund(Terms terms, long tokens, Object receipt, long now) {
        lastWritten = windowAt(now);
        counts.computeIfPresent(receipt, (window, count) -> Math.max(0, count - tokens));
    }

    @Override
    public void recharge(Terms terms, long tokens, Object receipt, long now) {
        lastWritten = windowAt(now);
        counts.merge(Math.min((Long) receipt, lastWritten), tokens, Long::sum);
    }

    private long windowAt(long moment) {
        return Math.max(lastWritten, windows.numberAt().applyAsLong(moment));
    }

    private long count(long window) {
        return counts.getOrDefault(window, 0L);
    }
}

package dev.ratelimit.redis.script;

import dev.ratelimit.text.Durations;
import java.time.Clock;

/**
 * Whose time the script goes by.
 *
 * @param clock this instance's clock; with Redis's time it only picks the calendar windows to offer
 */
public record ScriptClock(Clock clock, boolean isClients) {
    public static final ScriptClock SERVER = new ScriptClock(Clock.systemUTC(), false);

    /** An instance whose clock is behind must still find the window that one ahead of it has opened. */
    private static final long CLIENT_GRACE_MILLIS = 60_000;

    public long epochMicros() {
        return Durations.epochMicros(clock);
    }

    /** For measuring, here, a wait that the script gave. */
    public long elapsedMicros() {
        return elapsedMicros(System.nanoTime());
    }

    /** The same, from a reading of {@code System.nanoTime()} that has just been made. */
    public long elapsedMicros(long nanos) {
        return isClients ? epochMicros() : nanos / 1000;
    }

    /** How much longer than needed keys live. */
    long graceMillis() {
        return isClients ? CLIENT_GRACE_MILLIS : 0;
    }
}

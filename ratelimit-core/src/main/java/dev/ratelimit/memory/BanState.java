package dev.ratelimit.memory;

import dev.ratelimit.store.StoreCharge;

/** A caller's ban and attempts in flight on one policy. Its twin in Lua must give the same answers. */
final class BanState {
    private long bannedUntil;

    /** No new ban starts before the wait that the caller was told has passed, so that asking again never adds to it. */
    private long sparedUntil;

    private long attempts;
    private long attemptsUntil;

    long banMicros(long now) {
        return Math.max(0, bannedUntil - now);
    }

    boolean hasAttempts(long now) {
        return attempts > 0 && now < attemptsUntil;
    }

    void ban(long banMicros, long waitMicros, long now) {
        if (now >= sparedUntil && !hasAttempts(now)) {
            attempts = 0;
            bannedUntil = now + banMicros;
            sparedUntil = now + Math.max(banMicros, waitMicros);
        }
    }

    void startAttempt(long now) {
        attempts = hasAttempts(now) ? attempts + 1 : 1;
        attemptsUntil = now + StoreCharge.ATTEMPT_MICROS;
    }

    void endAttempt(long now) {
        attempts = hasAttempts(now) ? attempts - 1 : 0;
    }

    long expiry() {
        return Math.max(sparedUntil, attempts > 0 ? attemptsUntil : 0);
    }
}

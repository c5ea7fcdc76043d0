package dev.ratelimit.memory;

/** A caller's ban on one policy. Its twin is {@code ban.lua}. */
final class BanState {
    private long bannedUntil;

    /** No new ban starts before the wait that the caller was told has passed, so that asking again never adds to it. */
    private long sparedUntil;

    long banMicros(long now) {
        return Math.max(0, bannedUntil - now);
    }

    void ban(long banMicros, long waitMicros, long now) {
        if (now >= sparedUntil) {
            bannedUntil = now + banMicros;
            sparedUntil = now + Math.max(banMicros, waitMicros);
        }
    }

    void pauseUntil(long until) {
        bannedUntil = Math.max(bannedUntil, until);
        sparedUntil = Math.max(sparedUntil, until);
    }

    long expiry() {
        return sparedUntil;
    }
}

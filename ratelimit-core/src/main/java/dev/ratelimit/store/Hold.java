package dev.ratelimit.store;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Marks a charge that may yet be refunded, or that takes a place under a concurrency limit. A hold lapses unless its
 * instance renews it, so one that is never ended does not last.
 *
 * @param id tells it from the budget's other holds, on all instances
 * @param takesPlace whether it occupies a place under the policy's concurrency limit
 */
public record Hold(long id, Kind kind, boolean takesPlace) {
    public static final Hold NONE = new Hold(0, Kind.NONE, false);

    /** How long a hold lasts from when it was taken or last renewed. */
    public static final long LEASE_MICROS = 12_000_000;

    /** Why the charge's tokens are held. */
    public enum Kind {
        /** They are not: the charge is final. */
        NONE,
        /**
         * A later stage may refuse the request. If the hold lapses the charge stays, as the work may have gone ahead.
         */
        STAGE,
        /**
         * The work's ending decides. If the hold lapses the charge is refunded, and is made again if the work runs on
         * or counts.
         */
        ATTEMPT
    }

    public static Hold of(Kind kind, boolean takesPlace) {
        return kind == Kind.NONE && !takesPlace
                ? NONE
                // Whole numbers below 2^53 are exact in Lua.
                : new Hold(ThreadLocalRandom.current().nextLong(1, 1L << 53), kind, takesPlace);
    }

    /** This hold, with its charge's tokens held for a later stage. */
    public Hold asStage() {
        return exists() ? new Hold(id, Kind.STAGE, takesPlace) : of(Kind.STAGE, false);
    }

    public boolean holdsTokens() {
        return kind != Kind.NONE;
    }

    /** Whether there is anything to renew and to end. */
    public boolean exists() {
        return id != 0;
    }
}

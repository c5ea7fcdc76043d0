package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Command;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.StoreCharge;
import java.util.List;

/**
 * What an instance has admitted on one budget within its tolerance, and Redis has yet to confirm. The balance's monitor
 * guards it.
 */
final class SpentAhead {
    static final int BYTES = 56;

    /** Not yet sent. */
    private long unsent;

    private long firstMicros;
    private long lastMicros;

    /** When the first of the windows that the unsent tokens fall in ends. */
    private long windowEnd;

    private long unconfirmed;

    /** Whether the balance is in the queue of those that are to be reported. */
    boolean queued;

    long total() {
        return unsent + unconfirmed;
    }

    long unsent() {
        return unsent;
    }

    /** A report goes to one window, so tokens of the next must wait for it to leave. */
    boolean canAddAt(long now) {
        return unsent == 0 || now < windowEnd;
    }

    void add(long tokens, List<CompiledLimit> limits, long now) {
        if (unsent == 0) {
            firstMicros = now;
            windowEnd = Long.MAX_VALUE;
            for (int i = 0; i < limits.size(); i++) {
                CompiledLimit limit = limits.get(i);
                windowEnd = limit.algorithm().isClockAligned() ? Math.min(windowEnd, limit.windowEnd(now)) : windowEnd;
            }
        }
        unsent += tokens;
        lastMicros = now;
    }

    /** Takes back tokens that were admitted at this moment. Returns false if they may have been sent. */
    boolean takeBack(long tokens, long admittedMicros) {
        boolean stillHere = tokens <= unsent && admittedMicros >= firstMicros && admittedMicros < windowEnd;
        unsent -= stillHere ? tokens : 0;
        return stillHere;
    }

    /** Gives the unsent tokens as a command, and counts them as unconfirmed. */
    Command.Spend send(StoreCharge budget) {
        Command.Spend spend = new Command.Spend(budget, unsent, lastMicros);
        unconfirmed += unsent;
        unsent = 0;
        return spend;
    }

    void ended(Command.Spend spend) {
        unconfirmed -= spend.tokens();
    }
}

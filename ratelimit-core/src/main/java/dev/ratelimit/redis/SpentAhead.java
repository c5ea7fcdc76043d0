package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Command;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.StoreCharge;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an instance has admitted on one budget within its tolerance, and Redis has yet to confirm. The balance's monitor
 * guards it.
 */
final class SpentAhead {
    static final int BYTES = 64;

    /** Not yet sent. */
    private long unsent;

    /** What the unsent tokens were admitted under. The caller's next request may be on another plan. */
    private @Nullable CompiledPolicy policy;

    private long firstMicros;
    private long lastMicros;

    /** When the first of the windows that the unsent tokens fall in ends. */
    private long windowEnd;

    private long unconfirmed;

    /** Whose queue of budgets to report the balance is in, if any. */
    @Nullable
    Tolerance queuedIn;

    long total() {
        return unsent + unconfirmed;
    }

    long unsent() {
        return unsent;
    }

    /** The moment itself, or that of the last unsent token if that is later. */
    long notBeforeLast(long micros) {
        return unsent == 0 ? micros : Math.max(micros, lastMicros);
    }

    /** A report goes to one window of one plan's limits, so other tokens must wait for it to leave. */
    boolean canAdd(CompiledPolicy under, long now) {
        return unsent == 0 || (under == policy && now < windowEnd);
    }

    void add(long tokens, CompiledPolicy under, long now) {
        if (unsent == 0) {
            List<CompiledLimit> limits = under.limits();
            policy = under;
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
    Command.Spend send(String caller) {
        StoreCharge budget = StoreCharge.of(Objects.requireNonNull(policy), caller, 0);
        Command.Spend spend = new Command.Spend(budget, unsent, lastMicros);
        unconfirmed += unsent;
        unsent = 0;
        return spend;
    }

    void ended(Command.Spend spend) {
        unconfirmed -= spend.tokens();
    }
}

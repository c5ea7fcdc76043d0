package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

/** Internal: works out what Redis would find now, from what it found earlier and what has been spent since. */
public final class Estimates {
    private Estimates() {}

    /** The spending is taken to be all of this moment, which leaves the least. */
    public static LimitResult after(CompiledLimit limit, LimitResult told, long toldAt, long spent, long now) {
        Usage then = Usage.fresh(limit, toldAt);
        then.restore(told, 0);
        Usage usage = then.at(limit, now);
        if (spent > 0) {
            usage.charge(spent);
        }
        return new LimitResult(0, usage.remaining(), usage.resetMicros(), limit.refundTokenAt(now));
    }
}

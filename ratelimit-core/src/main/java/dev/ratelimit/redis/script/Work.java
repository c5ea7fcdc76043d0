package dev.ratelimit.redis.script;

import dev.ratelimit.Algorithm;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.StoreCharge;

/** Estimates Redis's effort, in token-bucket decisions. */
final class Work {
    /** For a key that takes commands of its own, instead of a part in the call's one MGET. */
    private static final int PAGED = 3;

    private static final int LONG_LOG_TOKENS = 1000;

    private Work() {}

    static int of(StoreCharge charge) {
        int work = (charge.readsHolds() ? PAGED : 0)
                + (charge.compiled().readsBan() ? 1 : 0)
                + (charge.compiled().concurrency() == null ? 0 : PAGED);
        for (int i = 0; i < charge.limits().size(); i++) {
            work += of(charge.limits().get(i));
        }
        return work;
    }

    static int of(CompiledLimit limit) {
        return BatchKeys.isPaged(limit) ? PAGED : 1;
    }

    static boolean isLongLog(CompiledLimit limit) {
        return limit.algorithm() == Algorithm.SLIDING_LOG && limit.tokens() > LONG_LOG_TOKENS;
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.ScriptClock;

/**
 * The time on one shard's Redis, as far as its replies tell. An outage goes by it, so that the shares' windows are
 * Redis's windows even where this machine's clock differs.
 */
final class ShardClock {
    private final ScriptClock clock;
    private volatile long offsetMicros;

    ShardClock(ScriptClock clock) {
        this.clock = clock;
        this.offsetMicros = clock.isClients() ? 0 : clock.epochMicros() - clock.elapsedMicros();
    }

    long nowMicros() {
        return nowMicros(System.nanoTime());
    }

    long nowMicros(long nanos) {
        return clock.elapsedMicros(nanos) + offsetMicros;
    }

    /** Redis read its clock between the sending and now. The estimate moves only as far as it must to agree. */
    void observe(long redisMicros, long sentElapsedMicros) {
        long offset = offsetMicros;
        long agreeing =
                Math.max(redisMicros - clock.elapsedMicros(), Math.min(offset, redisMicros - sentElapsedMicros));
        if (agreeing != offset && !clock.isClients()) {
            offsetMicros = agreeing;
        }
    }
}

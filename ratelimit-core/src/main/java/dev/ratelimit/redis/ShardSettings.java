package dev.ratelimit.redis;

import dev.ratelimit.redis.script.ScriptClock;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/**
 * What a store's shards have in common.
 *
 * @param tripNanos the clock that calls are timed by
 */
record ShardSettings(
        ScriptConnector connector,
        Duration timeout,
        ScriptClock clock,
        LongSupplier tripNanos,
        CallListener listener,
        ScheduledExecutorService alarms) {}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.ScriptClock;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/**
 * What a store's shards have in common.
 *
 * @param tripNanos the clock that calls are timed by
 * @param background a thread for the work that no request waits for
 * @param onSlowCall told when a shard has left a call unanswered for a part of the timeout
 */
record ShardSettings(
        ScriptConnector connector,
        Watchdog watchdog,
        ScriptClock clock,
        LongSupplier tripNanos,
        List<CallListener> listeners,
        Executor background,
        Runnable onSlowCall,
        PolicyUsers policyUsers) {}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.ScriptClock;
import dev.ratelimit.store.Listeners;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/**
 * What a store's shards have in common.
 *
 * @param tripNanos the clock that calls are timed by
 * @param background a thread for the work that no request waits for
 * @param instanceCount gives the count to go by, given the heartbeat's
 * @param onSlowCall told when a shard has left a call unanswered for a part of the timeout
 */
record ShardSettings(
        ScriptConnector connector,
        Watchdog watchdog,
        ScriptClock clock,
        LongSupplier tripNanos,
        Listeners<CallListener> listeners,
        Executor background,
        Runnable onSlowCall,
        PolicyUsers policyUsers,
        UnaryOperator<InstanceCount> instanceCount) {}

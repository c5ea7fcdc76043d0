package dev.ratelimit.redis;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;

/** What a store's shards have in common. */
record ShardSettings(
        ScriptConnector connector,
        Duration timeout,
        ScriptClock clock,
        CallListener listener,
        ScheduledExecutorService alarms) {}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Logs that a shard has lost usage, or may evict it. See {@code canary.lua}. */
final class DataLossCheck {
    private static final System.Logger LOG = System.getLogger(DataLossCheck.class.getName());
    private static final Duration CANARY_LIFE = Duration.ofDays(7);
    private static final String REMEDY = "Set maxmemory-policy to noeviction, on a Redis that is not also a cache";

    private final KeyLayout layout;
    private String token = "";
    private String count = "0";
    private boolean mayEvict;
    private long evictedKeys;

    DataLossCheck(KeyLayout layout) {
        this.layout = layout;
    }

    void run(Session session, boolean newConnection) {
        byte[] argument =
                Script.textArgument(token, count, UUID.randomUUID(), CANARY_LIFE.toMillis(), newConnection || mayEvict);
        List<String> reply = Script.textReply(
                session.call(Script.CANARY, argument, layout.canary()).join());
        if (!token.isEmpty() && !token.equals(reply.get(0))) {
            LOG.log(
                    Level.WARNING,
                    "Redis has lost data under " + layout.prefix() + " to a restart, failover, flush or eviction."
                            + " Usage and bans that were lost are not restored, so those callers start afresh");
        }
        token = reply.get(0);
        count = reply.get(1);
        if (reply.size() == 5) {
            noteEviction(reply.get(2), reply.get(3), Long.parseLong(reply.get(4)));
        }
    }

    private void noteEviction(String maxMemory, String policy, long evicted) {
        boolean knewOfIt = mayEvict;
        mayEvict = !maxMemory.equals("0") && !policy.equals("noeviction");
        if (mayEvict && evicted > evictedKeys) {
            LOG.log(
                    Level.WARNING,
                    "Redis has evicted " + evicted + " keys under " + policy
                            + ", and a caller whose usage is evicted starts afresh. " + REMEDY);
        } else if (mayEvict && !knewOfIt) {
            LOG.log(
                    Level.WARNING,
                    "Redis evicts keys under " + policy
                            + " when it is full, and a caller whose usage is evicted starts afresh. " + REMEDY);
        }
        evictedKeys = evicted;
    }
}

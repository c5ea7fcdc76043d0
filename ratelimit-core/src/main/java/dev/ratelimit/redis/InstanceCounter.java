package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** Counts the instances on a shard, for each one's share of a limit during an outage. See {@code instances.lua}. */
final class InstanceCounter {
    private static final long ROUND_MILLIS = 8000;

    /** Until a round is this old, some instances may not have answered yet, and the count may only rise. */
    private static final long COMPLETE_MILLIS = 2500;

    private final String instance = UUID.randomUUID().toString();
    private final KeyLayout layout;
    private volatile int instances = 1;
    private long joinedNanos;

    InstanceCounter(KeyLayout layout) {
        this.layout = layout;
    }

    int instances() {
        return instances;
    }

    /** After an outage the others may be slower to return, however old the round is. */
    void rejoin() {
        joinedNanos = System.nanoTime();
    }

    void answer(Session session) {
        List<String> reply = call(session, true);
        int counted = Integer.parseInt(reply.get(0));
        long ageMillis =
                Math.min(Long.parseLong(reply.get(1)), TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - joinedNanos));
        instances = ageMillis >= COMPLETE_MILLIS ? counted : Math.max(instances, counted);
    }

    void leave(Session session) {
        call(session, false);
    }

    private List<String> call(Session session, boolean present) {
        byte[] argument = Script.textArgument(instance, present, ROUND_MILLIS);
        return Script.textReply(
                session.call(Script.INSTANCES, argument, layout.instances()).join());
    }
}

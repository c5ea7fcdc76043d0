package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Counts the instances on a shard, for each one's share of a limit during an outage. See {@code instances.lua}. The
 * length of a round, and the age by which all must have answered, are part of the stored format.
 */
final class InstanceCounter {
    private static final long ROUND_MILLIS = 8000;

    /** Until a round is this old, some instances may not have answered yet, and the count may only rise. */
    private static final long COMPLETE_MILLIS = 2500;

    /** The others read the count on every other beat, and it may take one more round to be complete. */
    private static final long COUNTED_AFTER_MILLIS = 7000;

    /** An instance answers every 3 s. One that has not for longer may be missing from a round that is complete. */
    private static final long COUNTED_FOR_MILLIS = 4500;

    private final String instance = UUID.randomUUID().toString();
    private final KeyLayout layout;
    private volatile int instances = 1;
    private long joinedMillis;
    private volatile long answeredMillis = nowMillis() - ROUND_MILLIS;
    private volatile long countedFromMillis;

    /** Never later than the real start, since it is counted from when the call was sent. */
    private long roundStartMillis;

    InstanceCounter(KeyLayout layout) {
        this.layout = layout;
    }

    int instances() {
        return instances;
    }

    boolean isCountedByAll(long nanos) {
        long now = TimeUnit.NANOSECONDS.toMillis(nanos);
        return now - answeredMillis <= COUNTED_FOR_MILLIS && now >= countedFromMillis;
    }

    /** After an outage the others may be slower to return, however old the round is. */
    void rejoin() {
        joinedMillis = nowMillis();
        roundStartMillis = joinedMillis - ROUND_MILLIS;
    }

    /** Answers on the first beat of a round, then on every other one, and on each while others may be joining too. */
    void answerIfDue(Session session) {
        long now = nowMillis();
        boolean sameRound = now - roundStartMillis < ROUND_MILLIS;
        if (sameRound && now - answeredMillis < COMPLETE_MILLIS && now - joinedMillis >= ROUND_MILLIS) {
            return;
        }
        List<String> reply = call(session, true, sameRound);
        if (now - answeredMillis > COUNTED_FOR_MILLIS) {
            countedFromMillis = now + COUNTED_AFTER_MILLIS;
        }
        answeredMillis = now;
        if (reply.size() > 1) {
            roundStartMillis = now - Long.parseLong(reply.get(1));
        }
        int counted = Integer.parseInt(reply.get(0));
        boolean complete = now - Math.max(roundStartMillis, joinedMillis) >= COMPLETE_MILLIS;
        instances = complete ? counted : Math.max(instances, counted);
    }

    /** From now on it is not {@linkplain #isCountedByAll counted by all}, and so spends nothing ahead. */
    void prepareToLeave() {
        answeredMillis = nowMillis() - ROUND_MILLIS;
    }

    void leave(Session session) {
        call(session, false, true);
    }

    private List<String> call(Session session, boolean present, boolean knowsAge) {
        byte[] argument = Script.textArgument(instance, present, ROUND_MILLIS, knowsAge);
        return Script.textReply(
                session.call(Script.INSTANCES, argument, layout.instances()).join());
    }

    private static long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}

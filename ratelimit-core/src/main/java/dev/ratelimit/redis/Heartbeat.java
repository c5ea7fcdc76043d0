package dev.ratelimit.redis;

import dev.ratelimit.redis.script.KeyLayout;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What an instance tells and asks one shard at intervals: that it is here, how many others are, whether overrides have
 * changed, and whether data was lost. Its methods block, on the link's own thread, and throw if Redis fails.
 */
final class Heartbeat implements InstanceCount {
    /** Some services bill by the command, so beats are as rare as lets an override arrive within 2 s. */
    private static final Duration INTERVAL = Duration.ofMillis(1500);

    /** For what need not be known at once. */
    private static final Duration CHECK_INTERVAL = Duration.ofMinutes(1);

    private final InstanceCounter instanceCounter;
    private final DataLossCheck dataLossCheck;
    private final SettingsCheck settingsCheck;
    private final @Nullable RedisOverrideStore overrides;
    private final @Nullable PolicyUsers policyUsers;
    private final KeyLayout layout;
    private volatile long beatNanos = System.nanoTime();
    private boolean reconnected;
    private long checkNanos = System.nanoTime();

    /** Only the shard that holds the overrides is given their store, and the count of policies' users. */
    Heartbeat(KeyLayout layout, @Nullable RedisOverrideStore overrides, @Nullable PolicyUsers policyUsers) {
        this.layout = layout;
        this.policyUsers = policyUsers;
        this.instanceCounter = new InstanceCounter(layout);
        this.dataLossCheck = new DataLossCheck(layout);
        this.settingsCheck = new SettingsCheck(layout);
        this.overrides = overrides;
    }

    /** The first beat on a new connection, before requests may use it. */
    void connected(Session session) {
        beat(session, true);
    }

    /** As {@link #connected}, where requests are waiting: the beat follows once they have gone ahead. */
    void reconnected() {
        reconnected = true;
        beatNanos = System.nanoTime() - INTERVAL.toNanos();
    }

    void beat(Session session) {
        beat(session, reconnected);
    }

    void prepareToLeave() {
        instanceCounter.prepareToLeave();
    }

    void leave(Session session) {
        instanceCounter.leave(session);
    }

    /** The pause before the next beat, which is shorter after a slow one. */
    Duration interval() {
        Duration left = INTERVAL.minusNanos(System.nanoTime() - beatNanos);
        return left.isNegative() ? Duration.ZERO : left;
    }

    @Override
    public int instances() {
        return instanceCounter.instances();
    }

    @Override
    public boolean isCountedByAll(long nanos) {
        return instanceCounter.isCountedByAll(nanos);
    }

    private void beat(Session session, boolean newConnection) {
        beatNanos = System.nanoTime();
        reconnected = false;
        boolean emptied = overrides != null && overrides.refresh(session);
        if (newConnection || emptied) {
            instanceCounter.rejoin();
        }
        instanceCounter.answerIfDue(session);

        boolean checksDue = beatNanos - checkNanos >= CHECK_INTERVAL.toNanos();
        if (newConnection || emptied || checksDue) {
            dataLossCheck.run(session, newConnection);
            checkNanos = beatNanos;
        }
        if (policyUsers != null) {
            policyUsers.exchange(session, layout, instances(), newConnection || emptied || checksDue);
        }
        String secretTag = overrides == null ? "" : overrides.secretTag();
        if (!secretTag.isEmpty() && (emptied || checksDue || !settingsCheck.hasRun())) {
            settingsCheck.run(session, secretTag);
        }
    }
}

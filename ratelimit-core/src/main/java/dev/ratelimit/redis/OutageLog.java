package dev.ratelimit.redis;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Counts one shard's outages, and logs their beginning, their current cause and their end. Its user guards it. */
final class OutageLog {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());
    private static final long REPEAT_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** Causes that take turns must not flood the log. */
    private static final long NEW_CAUSE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final String name;
    private final LongSupplier nanoTime;
    private long outages;
    private volatile @Nullable String loggedCause;
    private long beganNanos;
    private long loggedNanos;

    OutageLog(String name, LongSupplier nanoTime) {
        this.name = name;
        this.nanoTime = nanoTime;
    }

    long outages() {
        return outages;
    }

    boolean isInOutage() {
        return loggedCause != null;
    }

    void failed(Throwable failure) {
        String cause = Failures.describe(failure);
        long now = nanoTime.getAsLong();
        if (loggedCause == null) {
            outages++;
            beganNanos = now;
            warn(" is unavailable, so policies follow their on-outage: ", cause, now);
        } else if (now - loggedNanos >= (cause.equals(loggedCause) ? REPEAT_NANOS : NEW_CAUSE_NANOS)) {
            warn(
                    " is still unavailable after " + TimeUnit.NANOSECONDS.toSeconds(now - beganNanos) + " s: ",
                    cause,
                    now);
        }
        LOG.log(Level.DEBUG, () -> name + " could not be used", failure);
    }

    void recovered() {
        if (loggedCause != null) {
            loggedCause = null;
            long millis = TimeUnit.NANOSECONDS.toMillis(nanoTime.getAsLong() - beganNanos);
            LOG.log(Level.INFO, name + " is back after " + millis + " ms, and limits are exact again");
        }
    }

    private void warn(String state, String cause, long now) {
        loggedCause = cause;
        loggedNanos = now;
        LOG.log(Level.WARNING, name + state + cause);
    }
}

package dev.ratelimit.testing;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waiting for real servers, whose clocks a test cannot move. */
public final class Waits {
    private Waits() {}

    public static ConditionFactory within(Duration limit) {
        return Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(limit);
    }

    /** For what is only preparation, and so may take as long as a busy machine needs. */
    public static ConditionFactory eventually() {
        return within(Duration.ofSeconds(40));
    }

    /** Lets a fault last. */
    public static void pause(Duration length) {
        try {
            Thread.sleep(length.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

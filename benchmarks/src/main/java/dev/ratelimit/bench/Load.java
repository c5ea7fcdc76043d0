package dev.ratelimit.bench;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/** Requests to one contender. */
@FunctionalInterface
interface Load {
    /** Runs with its own number of requests at once, or with {@code atMost} if that is less. */
    Round run(Duration duration, int atMost) throws Exception;

    default Round run(Duration duration) throws Exception {
        return run(duration, Integer.MAX_VALUE);
    }

    /** How long the contender's JVM has spent compiling. */
    default long compilingMillis() throws IOException {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
}

package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Stops this JVM for a while, as a starved container or a long collection does. A shell outside it lets it go on. */
public final class Pauses {
    private Pauses() {}

    /** Returns when the last pause is over. */
    public static void stopThisJvm(int times, Duration stopped, Duration running) {
        String script = "for i in $(seq $2); do kill -STOP $1; sleep $3; kill -CONT $1; sleep $4; done";
        try {
            Process shell = new ProcessBuilder(
                            "sh",
                            "-c",
                            script,
                            "sh",
                            "" + ProcessHandle.current().pid(),
                            "" + times,
                            seconds(stopped),
                            seconds(running))
                    .start();
            assertThat(shell.onExit().join().exitValue()).isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String seconds(Duration duration) {
        return String.valueOf(duration.toMillis() / 1000.0);
    }
}

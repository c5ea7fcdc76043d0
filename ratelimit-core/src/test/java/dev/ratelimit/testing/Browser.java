package dev.ratelimit.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Headless Chromium, from the PATH or from the system property {@code chromium}. */
public final class Browser {
    private static final long TIMEOUT_SECONDS = 120;

    private Browser() {}

    /**
     * Opens a page and returns its HTML once its scripts have run.
     *
     * @param pageTime how long the page runs by its own clock, which skips idle time and stops during a request
     * @param scratch an empty directory, such as a JUnit {@code @TempDir}
     */
    public static String render(String url, Duration pageTime, Path scratch) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("chromium", "chromium"),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + scratch.resolve("profile"),
                "--virtual-time-budget=" + pageTime.toMillis(),
                "--dump-dom"));
        if ("root".equals(System.getProperty("user.name"))) {
            command.add("--no-sandbox"); // Chromium refuses to start as root with it.
        }
        command.add(url);
        Path html = scratch.resolve("page.html");
        Path log = scratch.resolve("chromium.log");
        Process chromium = new ProcessBuilder(command)
                .redirectOutput(html.toFile())
                .redirectError(log.toFile())
                .start();
        try {
            if (!chromium.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) || chromium.exitValue() != 0) {
                throw new IllegalStateException("Chromium did not render " + url + ":\n" + Files.readString(log));
            }
            return Files.readString(html);
        } finally {
            chromium.descendants().forEach(ProcessHandle::destroyForcibly);
            chromium.destroyForcibly();
        }
    }
}

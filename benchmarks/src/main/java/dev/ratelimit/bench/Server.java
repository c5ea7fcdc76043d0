package dev.ratelimit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.testing.RedisProcess;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** {@link ServerApplication} in a JVM of its own, so that no contender's code or garbage slows another. */
final class Server implements AutoCloseable {
    static final String WITHOUT_SECURITY = "spring-security.*|spring-boot-(starter-)?security.*";
    static final String WITHOUT_STARTER = "ratelimit-spring.*|.*data-redis.*|spring-(boot-)?data.*|ipaddress.*";

    private static final int CONNECTIONS = 64;
    private static final List<String> HEADERS = List.of("RateLimit-Limit", "RateLimit-Remaining", "RateLimit-Reset");

    private final String url;
    private final Process process;
    private final double startSeconds;

    /** Leaves out the class path entries that match {@code without}, and returns once the server answers. */
    Server(String without, List<String> properties) throws IOException, InterruptedException {
        int port = RedisProcess.freePort();
        url = "http://" + RedisProcess.HOST + ":" + port;
        List<String> arguments = new ArrayList<>(properties);
        arguments.addAll(List.of(
                "server.address=" + RedisProcess.HOST,
                "server.port=" + port,
                "server.tomcat.max-keep-alive-requests=-1",
                "spring.main.banner-mode=off",
                "logging.level.root=error"));
        arguments.replaceAll(property -> "--" + property);
        long began = System.nanoTime();
        process = new ProcessBuilder(
                        Programs.java(System.getProperty("java.home"), without, ServerApplication.class, arguments))
                .inheritIO()
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        while (!answers()) {
            if (!process.isAlive()) {
                throw new IOException("The server did not start with " + properties);
            }
            Thread.sleep(20);
        }
        startSeconds = (System.nanoTime() - began) / 1e9;
    }

    double startSeconds() {
        return startSeconds;
    }

    Load load(Scenario scenario) {
        return new Load() {
            @Override
            public Round run(Duration duration, int atMost) throws IOException, InterruptedException {
                return underLoad(scenario, duration, Math.min(CONNECTIONS, atMost));
            }

            @Override
            public long compilingMillis() throws IOException {
                return ask("/compiling");
            }
        };
    }

    /** To {@code wrk} any error is a refusal, so this looks at one whole answer. A flood may have a few tokens left. */
    void checkAnswer(Scenario scenario, boolean withHeaders) throws IOException {
        int wanted = scenario == Scenario.FLOOD ? 429 : 200;
        for (long i = 0; i <= 2 * Scenario.FLOOD.tiers.get(0).limit().tokens(); i++) {
            HttpURLConnection call = (HttpURLConnection)
                    URI.create(url + scenario.path()).toURL().openConnection();
            call.setRequestProperty("X-API-Key", scenario.tiers.get(0).caller(0));
            call.setRequestProperty(
                    "X-Forwarded-For", Scenario.TIERS.tiers.get(1).caller(0));
            boolean right = call.getResponseCode() == wanted
                    && (!withHeaders || HEADERS.stream().allMatch(name -> call.getHeaderField(name) != null));
            call.disconnect();
            if (right) {
                return;
            }
        }
        throw new IOException(scenario.path() + " does not answer " + wanted + " with " + HEADERS);
    }

    private Round underLoad(Scenario scenario, Duration duration, int connections)
            throws IOException, InterruptedException {
        String output = Programs.output(List.of(
                "wrk",
                "-t1",
                "-c" + connections,
                "-d" + duration.toSeconds(),
                "--timeout=10s",
                "--script=target/classes/requests.lua",
                url + scenario.path(),
                "--",
                "" + scenario.tiers.get(0).callerCount(),
                "" + Scenario.TIERS.tiers.get(1).callerCount()));
        long[] figures = Arrays.stream(
                        output.substring(output.indexOf("RESULT ") + 7).strip().split(" "))
                .mapToLong(Long::parseLong)
                .toArray();
        if (figures[5] > 0 || ask("/degraded") > 0) {
            throw new IOException("A connection failed, or decisions came from the outage fallback:\n" + output);
        }
        return new Round(figures[0], figures[1], figures[2] / 1e6, (double) figures[3], (double) figures[4]);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private boolean answers() {
        try {
            ask("/degraded");
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private long ask(String path) throws IOException {
        try (InputStream in = URI.create(url + path).toURL().openStream()) {
            return Long.parseLong(new String(in.readAllBytes(), UTF_8));
        }
    }
}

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
import java.util.Set;

/** {@link ServerApplication} in a JVM of its own, so that no contender's code or garbage slows another. */
final class Server implements AutoCloseable {
    static final String REMAINING = "RateLimit-Remaining";

    private static final int CONNECTIONS = 64;
    private static final int FEW_CALLERS = 100;
    private static final long AT_RANDOM = -1;
    private static final Tier ADDRESSES = Scenario.TIERS.tiers.get(1);
    private static final Duration LONGEST_START = Duration.ofMinutes(4);

    private final String url;
    private final Process process;

    /** Starts it, and does not wait for it. */
    Server(String jdk, Set<Part> parts, List<String> properties) throws IOException {
        int port = RedisProcess.freePort();
        url = "http://" + RedisProcess.HOST + ":" + port;
        List<String> arguments = new ArrayList<>(properties);
        arguments.addAll(List.of(
                "server.address=" + RedisProcess.HOST,
                "server.port=" + port,
                "server.tomcat.max-keep-alive-requests=-1",
                "spring.main.banner-mode=off",
                "logging.level.root=error"));
        if (parts.contains(Part.DATA_REDIS)) {
            arguments.add("spring.data.redis.client-type=lettuce");
        }
        arguments.replaceAll(property -> "--" + property);
        process = new ProcessBuilder(Programs.java(jdk, Part.allBut(parts), ServerApplication.class, arguments))
                .inheritIO()
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    void awaitAnswer() throws IOException, InterruptedException {
        long began = System.nanoTime();
        while (!answers()) {
            if (!process.isAlive() || System.nanoTime() - began > LONGEST_START.toNanos()) {
                throw new IOException("The server did not start");
            }
            Thread.sleep(20);
        }
    }

    Load load(Scenario scenario, int mode) {
        return new Load() {
            @Override
            public Round run(Duration duration, int atMost) throws IOException, InterruptedException {
                ask("/use?mode=" + mode);
                return underLoad(scenario, duration, atMost, callerCount(scenario), AT_RANDOM);
            }

            @Override
            public long compilingMillis() throws IOException {
                return ask("/compiling");
            }
        };
    }

    /** Among 100,000 callers few come twice in a second, so a tolerance reports nearly as often as it admits. */
    Load loadFromFewCallers(Scenario scenario) {
        return (duration, atMost) -> underLoad(scenario, duration, atMost, FEW_CALLERS, AT_RANDOM);
    }

    Tolerant asTolerant(Scenario scenario) {
        return new Tolerant() {
            @Override
            public void meetEveryCaller() throws IOException, InterruptedException {
                for (long next = 0; next < callerCount(scenario); ) {
                    Round round = underLoad(scenario, Duration.ofSeconds(1), CONNECTIONS, callerCount(scenario), next);
                    Verdicts.ALL_ADMITTED.check(round.requests(), round.refused());
                    next += round.requests();
                }
            }

            @Override
            public long sentToRedis() throws IOException {
                return ask("/sent");
            }
        };
    }

    /** To {@code wrk} any error is a refusal, so this looks at one whole answer. A flood may have a few tokens left. */
    void checkAnswer(Scenario scenario, int mode, String header) throws IOException {
        ask("/use?mode=" + mode);
        int wanted = scenario.isFlood() ? 429 : 200;
        for (long i = 0; i <= 2 * Scenario.FLOOD.tiers.get(0).limit().tokens(); i++) {
            HttpURLConnection call = (HttpURLConnection)
                    URI.create(url + scenario.path()).toURL().openConnection();
            call.setRequestProperty(Tier.KEY_HEADER, scenario.tiers.get(0).caller(0));
            call.setRequestProperty(Tier.ADDRESS_HEADER, ADDRESSES.caller(0));
            boolean right = call.getResponseCode() == wanted && call.getHeaderField(header) != null;
            call.disconnect();
            if (right) {
                return;
            }
        }
        throw new IOException(scenario.path() + " does not answer " + wanted + " with " + header);
    }

    private static int callerCount(Scenario scenario) {
        return scenario.tiers.get(0).callerCount();
    }

    /** The duration is cut to whole seconds, and is at least one, since {@code wrk} takes no other. */
    private Round underLoad(Scenario scenario, Duration duration, int atMost, int callers, long firstCaller)
            throws IOException, InterruptedException {
        String output = Programs.output(List.of(
                "wrk",
                "-t1",
                "-c" + Math.min(CONNECTIONS, atMost),
                "-d" + Math.max(1, duration.toSeconds()),
                "--timeout=10s",
                "--script=target/classes/requests.lua",
                url + scenario.path(),
                "--",
                "" + callers,
                "" + ADDRESSES.callerCount(),
                "" + firstCaller));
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

package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The limiter's clock stands still, so every wait is exact. Requests really sleep through it. */
class ThrottlingTest {
    private static final String POLICIES = """
            ratelimit.retry-jitter: false
            ratelimit.policies:
              paced: { limit: 10/s, key: api-key, paths: /paced, algorithm: leaky-bucket, max-wait: 250ms }
              slow:  { limit: 20/min burst 1, key: api-key, paths: /slow, max-wait: 1min }
              crowd: { limit: 1/10min, key: api-key, paths: /crowd, max-wait: 1day }
              named: { limit: 1/10min, key: param:user, paths: /named, max-wait: 1day }
            """;

    /** On JDK 21 and later the second case runs on virtual threads. Before that, Spring Boot ignores the setting. */
    @ParameterizedTest
    @ValueSource(
            strings = {"server.tomcat.threads.max: 16", "spring.threads.virtual.enabled: true\nratelimit.max-waiting: 4"
            })
    void oneCallerTakesHalfThePlacesAndAllTogetherNoMoreThanAll(String fourPlaces) {
        try (WebApp app = WebApp.with(POLICIES + "server.shutdown: immediate\n" + fourPlaces, Api.class)
                .start()) {
            Api api = app.bean(Api.class);
            List<CompletableFuture<Reply>> replies = new ArrayList<>();
            Map<String, Integer> heldAfter = new TreeMap<>(Map.of("a", 2, "b", 4, "c", 4));
            heldAfter.forEach((caller, held) -> {
                assertThat(app.get("/crowd", "X-API-Key", caller).status()).isEqualTo(200);
                IntStream.range(0, 30)
                        .forEach(i -> replies.add(app.sendAsync("GET", "/crowd", "", "X-API-Key", caller)));
                await().until(() ->
                        replies.stream().filter(reply -> !reply.isDone()).count() <= held);
                assertThat(api.held).hasSize(held);
            });

            assertThat(replies)
                    .filteredOn(CompletableFuture::isDone)
                    .hasSize(86)
                    .allMatch(reply -> reply.join().status() == 429);
            assertThat(app.get("/free").status()).isEqualTo(200);
            api.held.forEach(Thread::interrupt);
            await().until(() -> app.get("/paced").header("Server-Timing") != null);
        }
    }

    @Test
    void anotherSpellingOfAParameterGetsNoMorePlaces() {
        try (WebApp app = WebApp.with(POLICIES + "server.shutdown: immediate\nratelimit.max-waiting: 2", Api.class)
                .start()) {
            Api api = app.bean(Api.class);
            app.get("/named?user=iris");
            CompletableFuture<Reply> held = app.sendAsync("GET", "/named?user=iris", "");
            await().until(() -> api.held.size() == 1);

            assertThat(app.get("/named?user=IRIS").status()).isEqualTo(429);
            assertThat(held).isNotDone();
            api.held.forEach(Thread::interrupt);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /crowd HTTP/1.1\r\nHost: a\r\n\r\n",
                "POST /crowd HTTP/1.1\r\nHost: a\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nhi"
            })
    void aCallerWhoHangsUpLosesItsPlaceAndPaysNothing(String request) throws IOException {
        try (WebApp app = WebApp.with(POLICIES + "server.shutdown: immediate\nratelimit.max-waiting: 1", Api.class)
                .start()) {
            app.get("/crowd");
            app.get("/paced");
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
                socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                await().until(() -> !app.bean(Api.class).held.isEmpty());
                await().during(Duration.ofMillis(700))
                        .until(() -> app.get("/paced").status() == 429);
            }
            await().atMost(Duration.ofSeconds(3)).until(() -> app.get("/paced").status() == 200);
            assertThat(app.limiter()
                            .peek("crowd", Caller.anonymous("127.0.0.1"))
                            .retryAfter())
                    .hasMinutes(10);
        }
    }

    @Test
    void aClientThatPipelinesHasNotHungUp() throws IOException {
        try (WebApp app = WebApp.with(POLICIES, Api.class).start();
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            app.get("/slow");
            app.clock().advance(Duration.ofMillis(1700));
            socket.getOutputStream().write("GET /slow HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            await().until(() -> !app.bean(Api.class).held.isEmpty());
            socket.getOutputStream().write("GET /free HTTP/1.0\r\n\r\n".getBytes(StandardCharsets.US_ASCII));

            assertThat(socket.getInputStream())
                    .asString(StandardCharsets.US_ASCII)
                    .containsSubsequence(" 200 ", "dur=1300", "done", " 200 ", "done");
        }
    }

    @Test
    void callersWhoFillTheRoomOnOnePolicyDoNotCloseItToAnother() {
        try (WebApp app = WebApp.with(POLICIES + "server.shutdown: immediate\nratelimit.max-waiting: 2", Api.class)
                .start()) {
            Api api = app.bean(Api.class);
            List<CompletableFuture<Reply>> held = new ArrayList<>();
            for (String caller : List.of("a", "b")) {
                app.get("/crowd", "X-API-Key", caller);
                held.add(app.sendAsync("GET", "/crowd", "", "X-API-Key", caller));
                await().until(() -> api.held.size() == held.size());
            }
            assertThat(app.get("/paced").status()).isEqualTo(200);
            assertThat(held).noneMatch(CompletableFuture::isDone);

            assertThat(app.get("/paced").header("Server-Timing")).isEqualTo("ratelimit;dur=100");
            assertThat(held.get(1).join().header("Retry-After")).isEqualTo("600");
            assertThat(held.get(0)).isNotDone();
            api.held.get(0).interrupt();
        }
    }

    @Test
    void heldRequestsFinishOnAGracefulShutdown() {
        CompletableFuture<Reply> held;
        try (WebApp app = WebApp.with(POLICIES, Api.class).start()) {
            app.get("/slow");
            held = app.sendAsync("GET", "/slow", "");
            await().until(() -> !app.bean(Api.class).held.isEmpty());
        }

        assertThat(held.join().body()).isEqualTo("done");
        assertThat(held.join().header("Server-Timing")).isEqualTo("ratelimit;dur=3000");
    }

    @RestController
    static class Api implements DecisionListener {
        final List<Thread> held = new CopyOnWriteArrayList<>();

        @GetMapping("/*")
        String any() {
            return "done";
        }

        @Override
        public void decided(Policy policy, Caller caller, Outcome outcome) {
            if (outcome == Outcome.DELAYED) {
                held.add(Thread.currentThread());
            }
        }
    }
}

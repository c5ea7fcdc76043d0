package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.TestRedis;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What is particular to WebFlux: threads, the Reactor context and cancellation. It runs on Redis, whose answers come
 * later.
 */
class EventLoopTest extends SharedAppTest {
    static final String[] KEY = {"X-API-Key", "k"};

    private final String namespace = "flux-" + UUID.randomUUID();

    static WebApp.Builder application(String namespace, String host, int port, String settings) {
        return WebApp.with(settings + """
                        spring.application.name: %s
                        spring.data.redis: { host: "%s", port: %d }
                        ratelimit:
                          store: redis
                          trusted-proxies: none
                          policies:
                            shared: { limit: 50/day, key: api-key, paths: /shared, algorithm: sliding-log }
                            meter:  { limit: 20/day, key: api-key, paths: [/thread, /charged, /settled] }
                            queue:  { limit: 1/h, key: api-key, paths: /queue, max-wait: 500h }
                            paced:  { limit: 5/s burst 1, key: api-key, paths: /thread, max-wait: 5s }
                            streams: { limit: 1 concurrent, key: api-key, paths: /stream }
                            tries:  { limit: 2/day, key: "param:name", paths: /endless, count: bad-credentials }
                            misses: { limit: 2/day, key: "param:name", paths: /endless, count: failures, ban: 1h }
                        """.formatted(namespace, host, port), Api.class)
                .redis()
                .realTime();
    }

    private WebApp.Builder onRedis() {
        return application(
                namespace, TestRedis.shared().host(), TestRedis.shared().port(), "");
    }

    @Override
    protected WebApp.Builder application() {
        return onRedis().reactive().beans(Tracing.class);
    }

    @Test
    void aServletAndAReactiveInstanceShareBudgets() {
        try (WebApp servlet = onRedis().start()) {
            List<CompletableFuture<Reply>> replies = IntStream.range(0, 300)
                    .mapToObj(i -> (i % 2 == 0 ? servlet : app).sendAsync("GET", "/shared", "", KEY))
                    .toList();

            assertThat(replies.stream()
                            .collect(Collectors.groupingBy(reply -> reply.join().status(), Collectors.counting())))
                    .isEqualTo(Map.of(200, 50L, 429, 250L));
            assertThat(List.of(servlet.get("/own").status(), app.get("/own").status()))
                    .containsExactly(200, 429);
        }
    }

    @Test
    void aHandlerRunsOnItsEventLoopWithItsContextAlsoAfterBeingHeld() {
        List<CompletableFuture<Reply>> replies = IntStream.range(0, 3)
                .mapToObj(i -> app.sendAsync("GET", "/thread", "", KEY))
                .toList();

        assertThat(replies.stream().map(CompletableFuture::join))
                .allMatch(reply -> reply.body().equals("the same event loop"))
                .anyMatch(reply -> reply.header("Server-Timing") != null);
    }

    @Test
    void heldRequestsTakeNoThreadsAndThoseThatHangUpCostNothing() throws IOException {
        app.get("/queue", KEY);
        int threads = ManagementFactory.getThreadMXBean().getThreadCount();
        List<Socket> held = new ArrayList<>();
        try {
            for (int i = 0; i < 300; i++) {
                held.add(open("/queue"));
            }
            await().untilAsserted(() -> assertThat(hoursUntilTheQueueIsEmpty()).isEqualTo(300));
            assertThat(ManagementFactory.getThreadMXBean().getThreadCount()).isLessThan(threads + 20);
            assertThat(app.get("/shared").status()).isEqualTo(200);
        } finally {
            for (Socket socket : held) {
                socket.close();
            }
        }

        await().untilAsserted(() -> assertThat(hoursUntilTheQueueIsEmpty()).isZero());
    }

    @Test
    void anAttemptIsHandedBackWhenItsClientHangsUp() throws IOException {
        app.bean(Api.class).running.set(0);
        try (Socket socket = open("/endless?name=iris")) {
            assertThat(socket.isConnected()).isTrue();
            await().untilAsserted(() -> assertThat(app.bean(Api.class).running).hasValue(1));
            assertThat(used("tries", "iris")).isEqualTo(1);
        }

        awaitUsed("tries", "iris", 0);
    }

    @ParameterizedTest
    @CsvSource({"GET, 0", "POST, 1"})
    void aHangUpIsAFailureOnlyIfTheRequestMayHaveChangedSomething(String method, long failures) throws IOException {
        try (Socket socket = open(method, "/endless?name=" + method)) {
            assertThat(socket.isConnected()).isTrue();
            awaitUsed("misses", method, 1);
            awaitUsed("tries", method, 1);
        }

        // One ending settles both policies.
        awaitUsed("tries", method, 0);
        awaitUsed("misses", method, failures);
    }

    @Test
    void aStreamHoldsItsPlaceUntilItsClientHangsUp() throws IOException {
        try (Socket socket = open("/stream")) {
            assertThat(new String(socket.getInputStream().readNBytes(12), StandardCharsets.US_ASCII))
                    .isEqualTo("HTTP/1.1 200");
            assertThat(app.send("POST", "/stream", "", KEY).body()).contains("too_many_concurrent");
        }

        await().untilAsserted(() ->
                assertThat(app.send("POST", "/stream", "", KEY).status()).isEqualTo(405));
    }

    @Test
    void theHeadersShowWhatTheHandlerChargedOrSettled() {
        assertThat(app.get("/charged", KEY).remaining()).isEqualTo("14");
        assertThat(app.get("/settled", KEY).remaining()).isEqualTo("7");
    }

    private long hoursUntilTheQueueIsEmpty() {
        return app.limiter().peek("queue", "k").budgets().get(0).resetAfter().toHours();
    }

    private Socket open(String path) throws IOException {
        return open("GET", path);
    }

    private Socket open(String method, String path) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port());
        socket.getOutputStream()
                .write((method + " " + path + " HTTP/1.1\r\nHost: a\r\nX-API-Key: k\r\n\r\n")
                        .getBytes(StandardCharsets.US_ASCII));
        return socket;
    }

    @Order(Ordered.HIGHEST_PRECEDENCE)
    static class Tracing implements WebFilter {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            Thread eventLoop = Thread.currentThread();
            return chain.filter(exchange).contextWrite(context -> context.put(Thread.class, eventLoop));
        }
    }

    @RestController
    static class Api {
        final AtomicInteger running = new AtomicInteger();

        @Autowired
        RateLimiter limiter;

        @GetMapping({"/shared", "/queue"})
        void plain() {}

        @GetMapping("/own")
        @RateLimited(limit = "1/h")
        void own() {}

        @GetMapping("/thread")
        Mono<String> thread() {
            Thread thread = Thread.currentThread();
            return Mono.deferContextual(context ->
                    Mono.just(context.get(Thread.class).equals(thread) ? "the same event loop" : thread.getName()));
        }

        @RequestMapping("/endless")
        Mono<Void> endless() {
            running.incrementAndGet();
            return Mono.never();
        }

        @GetMapping(path = "/stream", produces = "text/event-stream")
        Flux<String> stream() {
            return Flux.just("first").concatWith(Flux.never());
        }

        @GetMapping("/charged")
        Mono<String> charged() {
            return Mono.fromFuture(limiter.tryAcquireAsync("meter", "k", 5)).thenReturn("charged");
        }

        @GetMapping("/settled")
        String settled(RateLimitContext context) {
            context.settle(7);
            return "settled";
        }
    }
}

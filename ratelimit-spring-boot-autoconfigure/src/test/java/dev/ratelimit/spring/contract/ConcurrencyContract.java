package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Budget;
import dev.ratelimit.Limit;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Waits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Places under a concurrency limit, from a request's admission until its work ends. A stack adds no beans. */
public abstract class ConcurrencyContract extends HttpContract {
    private static final String[] KEY = {"X-API-Key", "k"};

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                spring.mvc.async.request-timeout: 30s
                ratelimit:
                  headers: structured
                  policies:
                    work:  { limit: [60/h, 2 concurrent], key: api-key, paths: /work/** }
                    queue: { limit: 1 concurrent, key: api-key, paths: /queue, max-wait: 20s }
                """, Api.class));
    }

    @Test
    void anAsyncHandlerHoldsItsPlaceAndARefusalCostsNothing() {
        List<CompletableFuture<Reply>> running = start("/work/async", 2);

        for (int i = 0; i < 3; i++) {
            Reply refused = app.get("/work/async", KEY);
            assertThat(refused.status()).isEqualTo(429);
            assertThat(refused.body()).contains("\"too_many_concurrent\"", "\"2 concurrent\"");
            assertThat(refused.header("Retry-After")).isEqualTo("1");
            assertThat(refused.header("RateLimit")).isEqualTo("\"work 2 concurrent\";r=0");
        }
        release(running);

        awaitPlaces(2);
        assertThat(used("work", "k")).isEqualTo(2);
    }

    @Test
    void headersGiveTheDraftsUnitAndOneRequestTakesOnePlaceWhateverItsCost() {
        Reply reply = app.get("/work/dear", KEY);

        assertThat(reply.header("RateLimit-Policy"))
                .isEqualTo("\"work 60/h\";q=60;w=3600, \"work 2 concurrent\";q=2;qu=\"concurrent-requests\"");
        assertThat(reply.header("RateLimit")).isEqualTo("\"work 60/h\";r=50;t=600, \"work 2 concurrent\";r=1");
        awaitPlaces(2);
    }

    @Test
    void aPlaceComesBackAfterAnExceptionOrATimeout() {
        for (String path : List.of("/work/throws", "/work/fails", "/work/times-out")) {
            assertThat(app.get(path, KEY).status()).as(path).isEqualTo(500);
            awaitPlaces(2);
        }
    }

    @Test
    void aStreamHoldsItsPlaceUntilItsClientDisconnects() throws IOException {
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.setSoTimeout(10_000);
            client.getOutputStream()
                    .write("GET /work/stream HTTP/1.1\r\nHost: a\r\nX-API-Key: k\r\n\r\n"
                            .getBytes(StandardCharsets.US_ASCII));
            assertThat(new String(client.getInputStream().readNBytes(1000), StandardCharsets.US_ASCII))
                    .contains("200", "data:");
            assertThat(placesLeft()).isEqualTo(1);
        }
        awaitPlaces(2);
    }

    @Test
    void withMaxWaitARequestWaitsForAPlace() {
        List<CompletableFuture<Reply>> first = start("/queue", 1);
        CompletableFuture<Reply> second = app.sendAsync("GET", "/queue", "", KEY);
        Waits.pause(Duration.ofMillis(200));
        assertThat(pending()).hasSize(1);
        assertThat(second).isNotDone();

        release(first);
        Waits.eventually().until(() -> pending().size() == 1);
        release(List.of(second));
    }

    @Test
    void aClientThatSendsOneRequestAfterAnotherIsNeverRefused() {
        assertThat(app.statuses(200, "/single", KEY)).hasSize(200).containsOnly(200);
    }

    @Test
    void aRequestGetsAPlaceThatIsFreedJustAfterItArrives() {
        // Leaves the refusal's code warm, so that it would have answered within the pause.
        List<CompletableFuture<Reply>> first = start("/own", 1);
        assertThat(app.get("/own", KEY).status()).isEqualTo(429);
        CompletableFuture<Reply> second = app.sendAsync("GET", "/own", "", KEY);
        Waits.pause(Duration.ofMillis(50));

        release(first);

        Waits.eventually().until(() -> pending().size() == 1 || second.isDone());
        assertThat(second).isNotDone();
        release(List.of(second));
    }

    @Test
    void anAnnotationsLimitCanBeOverridden() {
        List<CompletableFuture<Reply>> first = start("/own", 1);
        assertThat(app.get("/own", KEY).status()).isEqualTo(429);

        String override = app.limiter()
                .overrides()
                .on("GET /own")
                .setLimit(List.of(Limit.concurrent(2)))
                .id();
        CompletableFuture<Reply> second = app.sendAsync("GET", "/own", "", KEY);
        Waits.eventually().until(() -> pending().size() == 2);

        assertThat(app.get("/own", KEY).status()).isEqualTo(429);
        release(List.of(first.get(0), second));
        app.limiter().overrides().remove(override);
    }

    private List<CompletableFuture<Reply>> start(String path, int requests) {
        List<CompletableFuture<Reply>> replies = Stream.generate(() -> app.sendAsync("GET", path, "", KEY))
                .limit(requests)
                .toList();
        Waits.eventually().until(() -> pending().size() == requests);
        return replies;
    }

    private void release(List<CompletableFuture<Reply>> replies) {
        replies.forEach(reply -> pending().remove().complete("done"));
        assertThat(replies).allSatisfy(reply -> assertThat(reply.join().body()).isEqualTo("done"));
    }

    private Queue<CompletableFuture<String>> pending() {
        return app.bean(Api.class).pending;
    }

    private long placesLeft() {
        return app.limiter().peek("work", "k").budgets().stream()
                .filter(budget -> budget.limit().isConcurrent())
                .mapToLong(Budget::remaining)
                .sum();
    }

    private void awaitPlaces(long places) {
        Waits.within(Duration.ofSeconds(5)).until(() -> placesLeft() == places);
    }

    @RestController
    public static class Api {
        public final Queue<CompletableFuture<String>> pending = new ConcurrentLinkedQueue<>();

        @GetMapping({"/work/async", "/queue"})
        CompletableFuture<String> async() {
            CompletableFuture<String> result = new CompletableFuture<>();
            pending.add(result);
            return result;
        }

        @GetMapping("/own")
        @RateLimited(limit = "1 concurrent", key = "api-key")
        CompletableFuture<String> own() {
            return async();
        }

        @GetMapping("/single")
        @RateLimited(limit = "1 concurrent", key = "api-key")
        String single() {
            return "done";
        }

        @GetMapping("/work/dear")
        @RateLimited(cost = 10)
        void dear() {}

        @GetMapping("/work/throws")
        void thrown() {
            throw new IllegalStateException();
        }

        @GetMapping("/work/fails")
        Mono<String> fails() {
            return Mono.error(new IllegalStateException());
        }

        @GetMapping("/work/times-out")
        Mono<String> timesOut() {
            return Mono.<String>never().timeout(Duration.ofMillis(20));
        }

        @GetMapping(path = "/work/stream", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Flux<Long> stream() {
            return Flux.interval(Duration.ofMillis(5)).onBackpressureDrop().take(Duration.ofSeconds(25));
        }
    }
}

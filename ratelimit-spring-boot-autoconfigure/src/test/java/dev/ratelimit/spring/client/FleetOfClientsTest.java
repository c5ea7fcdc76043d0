package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.client.Partner.Arrival;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.TestRedis;
import dev.ratelimit.testing.Waits;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** A servlet instance with a {@code RestClient} and a reactive one with a {@code WebClient}, on one Redis in real time. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FleetOfClientsTest {
    private final Partner partner = new Partner();
    private WebApp servlet;
    private WebApp reactive;
    private RestClient restClient;
    private WebClient webClient;

    @BeforeAll
    void start() {
        TestRedis redis = TestRedis.shared();
        String yaml = """
                spring.application.name: clients-%s
                spring.data.redis: { host: "%s", port: %d }
                ratelimit.store: redis
                ratelimit.policies.partner: { limit: 10/s, urls: "%s" }
                """.formatted(UUID.randomUUID(), redis.host(), redis.port(), partner.url("/v1/**"));
        servlet = WebApp.with(yaml).httpClients().redis().realTime().start();
        reactive = WebApp.with(yaml).httpClients().redis().realTime().reactive().start();
        restClient = servlet.bean(RestClient.Builder.class).build();
        webClient = reactive.bean(WebClient.Builder.class).build();
        // A cold client would send its first call late.
        IntStream.range(0, 4).forEach(i -> call(i, "/v1/warm-up").join());
    }

    @AfterAll
    void stop() {
        servlet.close();
        reactive.close();
        partner.close();
    }

    @BeforeEach
    void forget() {
        partner.arrivals.clear();
        servlet.limiter().resetAll();
    }

    @Test
    void togetherTheyStayWithinTheLimitInOrder() {
        double delayedBefore = count("delayed");
        List<CompletableFuture<Integer>> calls = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            calls.add(call(i, "/v1/" + i));
            Waits.pause(Duration.ofMillis(40));
        }

        assertThat(calls).allSatisfy(call -> assertThat(call.join()).isEqualTo(200));
        List<Arrival> arrivals = partner.arrivals;
        assertThat(arrivals)
                .extracting(Arrival::path)
                .isEqualTo(IntStream.range(0, 30).mapToObj(i -> "/v1/" + i).toList());
        // Ten turns take a second. The network may move an arrival by part of a turn.
        IntStream.range(10, 30)
                .forEach(i -> assertThat(
                                arrivals.get(i).millis() - arrivals.get(i - 10).millis())
                        .isBetween(901L, 1099L));
        assertThat(count("delayed") - delayedBefore).isEqualTo(29);
        assertThat(count("rejected")).isZero();
    }

    @Test
    void bothPauseOnRetryAfterAlsoWithCallsThatHoldATurn() {
        List<CompletableFuture<Integer>> calls = new ArrayList<>();
        IntStream.range(0, 12).forEach(i -> calls.add(call(i, "/v1/queued")));
        Waits.eventually().until(() -> partner.arrivals.size() >= 2);
        partner.answerNext(429, "Retry-After", "2");

        assertThat(calls.stream().map(CompletableFuture::join))
                .containsOnly(200, 429)
                .containsOnlyOnce(429);

        List<Arrival> arrivals = partner.arrivals;
        int refused = arrivals.stream().map(Arrival::status).toList().indexOf(429);
        assertThat(arrivals.get(refused + 1).millis() - arrivals.get(refused).millis())
                .isBetween(2000L, 2500L);
        assertThat(count("rejected")).isZero();
    }

    private CompletableFuture<Integer> call(int number, String path) {
        String url = partner.url(path);
        return number % 2 == 0
                ? CompletableFuture.supplyAsync(
                        () -> restClient
                                .get()
                                .uri(url)
                                .exchange((request, response) ->
                                        response.getStatusCode().value()),
                        task -> new Thread(task).start())
                : webClient
                        .get()
                        .uri(url)
                        .exchangeToMono(response -> response.releaseBody()
                                .thenReturn(response.statusCode().value()))
                        .toFuture();
    }

    private double count(String outcome) {
        return List.of(servlet, reactive).stream()
                .mapToDouble(app -> app.bean(MeterRegistry.class)
                        .get("ratelimit.decisions")
                        .tags("policy", "partner", "outcome", outcome)
                        .counter()
                        .count())
                .sum();
    }
}

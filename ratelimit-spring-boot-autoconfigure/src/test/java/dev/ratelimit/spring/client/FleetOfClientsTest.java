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

/**
 * A servlet instance with a {@code RestClient} and a reactive one with a {@code WebClient}, on one Redis in real time.
 */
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
                ratelimit.policies.partner: { limit: 10/s, urls: "%4$s/v1/**" }
                ratelimit.policies.bursty: { limit: 10/s burst 1, algorithm: token-bucket, urls: "%4$s/bursty" }
                ratelimit.policies.quota: { limit: 100/day, algorithm: token-bucket, urls: "%4$s/bursty" }
                ratelimit.policies.brief: { limit: 10/s, max-wait: 2s, urls: "%4$s/brief" }
                """.formatted(UUID.randomUUID(), redis.host(), redis.port(), partner.url(""));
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

    @Test
    void aTokenBucketKeepsItsPaceAfterAPauseAndAQuotaIsChargedOnce() {
        List<CompletableFuture<Integer>> calls = queueAndPause(30, "/bursty", 2, "1");

        calls.forEach(CompletableFuture::join);

        // The ten calls that lost their turns go behind the other eighteen, and not between them.
        List<Arrival> arrivals = partner.arrivals;
        assertThat(arrivals.get(29).millis() - arrivals.get(9).millis()).isBetween(1901L, 2099L);
        assertThat(servlet.limiter().peek("quota", "").remaining()).isEqualTo(70);
    }

    @Test
    void aCallThatLosesItsTurnWaitsNoLongerThanMaxWaitInAll() {
        List<CompletableFuture<Integer>> calls = queueAndPause(20, "/brief", 10, "0.5");

        List<Boolean> sent = calls.stream()
                .map(call -> call.handle((status, thrown) -> thrown == null).join())
                .toList();

        assertThat(sent).contains(false);
        List<Arrival> arrivals = partner.arrivals;
        assertThat(arrivals.get(arrivals.size() - 1).millis() - arrivals.get(0).millis())
                .isBetween(1801L, 2199L);
    }

    private List<CompletableFuture<Integer>> queueAndPause(int count, String path, int afterCalls, String seconds) {
        IntStream.range(0, afterCalls).forEach(i -> partner.answerNext(200));
        partner.answerNext(429, "Retry-After", seconds);
        return IntStream.range(0, count).mapToObj(i -> call(i, path)).toList();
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

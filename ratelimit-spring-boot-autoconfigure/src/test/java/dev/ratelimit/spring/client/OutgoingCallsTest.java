package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Mode;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.ImportHttpServices;

class OutgoingCallsTest extends SharedAppTest {
    private final Partner partner = new Partner();

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                        spring.http.clients.imperative.factory: http-components
                        spring.http.clients.reactive.connector: http-components
                        ratelimit.policies:
                          inbound: { limit: 9/h, key: api-key, paths: /** }
                          partner: { limit: 2/h, urls: "URL/v1/**", refund-on: 502 }
                          shops:   { limit: 1/h, urls: "GET URL/shops/{shop}/**", key: "path:shop+header:X-Token" }
                          each:    { limit: 1/h, urls: "URL/each", key: "param:tenant" }
                          fast:    { limit: 100/s, urls: "URL/fast" }
                          bursts:  { limit: 5/s Burst 6, urls: "URL/bursts" }
                          daily:   { limit: 1/day, algorithm: fixed-window, max-wait: 0s, urls: "URL/daily" }
                          exports: { limit: 1 concurrent, urls: "URL/export", max-wait: 0s }
                        """.replace("URL", partner.url("")), Api.class).httpClients();
    }

    @BeforeEach
    void forgetCalls() {
        partner.arrivals.clear();
    }

    @AfterAll
    void stopPartner() {
        partner.close();
    }

    @SuppressWarnings("removal") // Applications still use RestTemplate.
    Stream<Named<UnaryOperator<String>>> clients() {
        return Stream.of(
                Named.of("RestClient", this::get),
                Named.of(
                        "RestTemplate",
                        url -> app.bean(RestTemplateBuilder.class).build().getForObject(url, String.class)),
                Named.of(
                        "WebClient",
                        url -> webClient()
                                .get()
                                .uri(url)
                                .retrieve()
                                .bodyToMono(String.class)
                                .block()),
                Named.of("HTTP service", url -> app.bean(Service.class).get(URI.create(url))));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void eachClientStaysWithinThePolicyAndOtherUrlsAreFree(UnaryOperator<String> client) {
        partner.answerNext(502);
        assertThatThrownBy(() -> client.apply(partner.url("/v1/refunded"))).hasMessageContaining("502");
        assertThat(List.of(client.apply(partner.url("/v1/a")), client.apply(partner.url("/v1/b?c=d"))))
                .containsOnly("ok");

        assertThatThrownBy(() -> client.apply(partner.url("/v1/a")))
                .isInstanceOfSatisfying(OutboundLimitException.class, refused -> {
                    assertThat(refused.decision().budget().policy().maxWait()).isEqualTo(Duration.ofSeconds(30));
                    assertThat(refused.decision().retryAfter()).isEqualTo(Duration.ofSeconds(1770));
                });
        assertThat(client.apply(partner.url("/v2/a"))).isEqualTo("ok");
        assertThat(partner.arrivals).hasSize(4);
    }

    @ParameterizedTest
    @MethodSource("clients")
    void eachClientFreesItsPlaceAfterAnAnswerOrAnError(UnaryOperator<String> client) {
        assertThat(client.apply(partner.url("/export"))).isEqualTo("ok");
        partner.answerNext(500);
        assertThatThrownBy(() -> client.apply(partner.url("/export"))).hasMessageContaining("500");

        assertThat(client.apply(partner.url("/export"))).isEqualTo("ok");
        assertThat(used("exports", "")).isZero();
    }

    @ParameterizedTest
    @MethodSource("clients")
    void retryAfterPausesTheBudgetButOnlyOnA429Or503(UnaryOperator<String> client) {
        partner.answerNext(202, "Retry-After", "100");
        partner.answerNext(503, "Retry-After", "100");
        assertThat(client.apply(partner.url("/fast"))).isEqualTo("ok");
        assertThatThrownBy(() -> client.apply(partner.url("/fast"))).hasMessageContaining("503");

        assertThatThrownBy(() -> client.apply(partner.url("/fast")))
                .isInstanceOfSatisfying(
                        OutboundLimitException.class,
                        refused -> assertThat(refused.decision().retryAfter()).isEqualTo(Duration.ofSeconds(100)));
        app.clock().advance(Duration.ofSeconds(100));
        assertThat(client.apply(partner.url("/fast"))).isEqualTo("ok");
    }

    @ParameterizedTest
    @MethodSource("clients")
    void apacheRepeatsOnlyTheCallsThatNoPolicyCovers(UnaryOperator<String> client) {
        partner.answerNext(429);
        assertThatThrownBy(() -> client.apply(partner.url("/v1/a"))).hasMessageContaining("429");
        assertThat(partner.arrivals).hasSize(1);

        partner.answerNext(429, "Retry-After", "0");
        assertThat(client.apply(partner.url("/free"))).isEqualTo("ok");
        assertThat(partner.arrivals).hasSize(3);
    }

    @Test
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    void callsThatNoPolicyCoversStreamTheirBodies() {
        List<ClientHttpRequest> requests = new ArrayList<>();
        RestClient.Builder builder = app.bean(RestClient.Builder.class).requestInitializer(requests::add);
        String url = partner.url("/free");

        builder.build().post().uri(url).body("a").retrieve().toBodilessEntity();
        builder.clone().build().post().uri(url).body("a").retrieve().toBodilessEntity();
        app.bean(RestTemplateBuilder.class)
                .requestCustomizers(requests::add)
                .build()
                .postForObject(url, "a", String.class);

        assertThat(requests).hasSize(3).allMatch(StreamingHttpOutputMessage.class::isInstance);
    }

    @Test
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    void anApplicationsOwnFactoryIsLimitedAndItsOwnInterceptorSeesEveryCall() {
        List<URI> seen = new ArrayList<>();
        ClientHttpRequestInterceptor own = (request, body, execution) -> {
            seen.add(request.getURI());
            return execution.execute(request, body);
        };
        RestClient client = app.bean(RestClient.Builder.class)
                .requestFactory(new SimpleClientHttpRequestFactory())
                .requestInterceptor(own)
                .build();
        var template = app.bean(RestTemplateBuilder.class).build();
        template.getInterceptors().add(own);

        for (String path : List.of("/free", "/v1/a")) {
            client.get().uri(partner.url(path)).retrieve().toBodilessEntity();
            template.getForObject(partner.url(path), String.class);
        }

        assertThat(seen).hasSize(4);
        assertThat(used("partner", "")).isEqualTo(2);
    }

    @Test
    void callsAreSpacedEvenlyOnARateUnlessAnAlgorithmOrABurstIsWritten() {
        assertThat(app.limiter().policies())
                .extracting(policy -> policy.name() + " " + policy.algorithm() + " " + policy.maxWait())
                .contains(
                        "fast leaky-bucket PT30S",
                        "bursts token-bucket PT30S",
                        "partner token-bucket PT30S",
                        "daily fixed-window PT0S",
                        "inbound token-bucket PT0S");
    }

    @Test
    void aPlaceIsHeldUntilTheBodyHasBeenRead() {
        try (ClientHttpResponse open =
                restClient().get().uri(partner.url("/export")).exchange((request, response) -> response, false)) {
            assertThat(open).isNotNull();
            assertThatThrownBy(() -> get(partner.url("/export")))
                    .isInstanceOfSatisfying(
                            OutboundLimitException.class,
                            refused -> assertThat(refused.decision().refusal()).isEqualTo(Refusal.TOO_MANY_CONCURRENT));
        }
        var streamed = webClient()
                .get()
                .uri(partner.url("/export"))
                .retrieve()
                .toEntityFlux(String.class)
                .block();
        assertThat(used("exports", "")).isEqualTo(1);
        streamed.getBody().blockLast();
        assertThat(used("exports", "")).isZero();
    }

    @Test
    void aKeyIsReadFromTheOutgoingCall() {
        for (String shopAndToken : List.of("a x", "b x", "a y")) {
            String[] parts = shopAndToken.split(" ", 2);
            restClient()
                    .get()
                    .uri(partner.url("/shops/" + parts[0] + "/orders"))
                    .header("X-Token", parts[1])
                    .retrieve()
                    .toBodilessEntity();
            assertThat(used("shops", parts[0] + "+" + parts[1])).isEqualTo(1);
        }
        get(partner.url("/each?tenant=a"));
        get(partner.url("/each"));
        assertThatThrownBy(() -> get(partner.url("/each?other=b"))).isInstanceOf(OutboundLimitException.class);
    }

    @Test
    void eachTryOfAnInterceptorInFrontIsCharged() {
        RestClient retrying = app.bean(RestClient.Builder.class)
                .requestInterceptors(all -> all.add(0, (request, body, next) -> {
                    next.execute(request, body).close();
                    return next.execute(request, body);
                }))
                .build();

        retrying.get().uri(partner.url("/v1/a")).retrieve().toBodilessEntity();

        assertThat(used("partner", "")).isEqualTo(2);
    }

    @Test
    void aRefusedCallIsNoRefusalOfTheInboundCaller() {
        String path = "/proxy?url=" + partner.url("/v1/a");
        assertThat(app.statuses(2, path, "X-API-Key", "k")).containsOnly(200);

        Reply reply = app.get(path, "X-API-Key", "k");

        assertThat(reply.status()).isEqualTo(503);
        assertThat(reply.header("RateLimit-Limit")).isEqualTo("9");
        assertThat(reply.header("Retry-After")).isNull();
        assertThat(reply.body()).doesNotContain("partner");
    }

    @Test
    void inShadowModeEveryCallGoes() {
        String override =
                app.limiter().overrides().on("partner").setMode(Mode.SHADOW).id();
        try {
            assertThat(Stream.generate(() -> get(partner.url("/v1/a"))).limit(3))
                    .containsOnly("ok");
        } finally {
            app.limiter().overrides().remove(override);
        }
    }

    private String get(String url) {
        return restClient().get().uri(url).retrieve().body(String.class);
    }

    private RestClient restClient() {
        return app.bean(RestClient.Builder.class).build();
    }

    private WebClient webClient() {
        return app.bean(WebClient.Builder.class).build();
    }

    interface Service {
        @GetExchange
        String get(URI url);
    }

    @RestController
    @ImportHttpServices(Service.class)
    static class Api {
        private final RestClient client;

        Api(RestClient.Builder builder) {
            client = builder.build();
        }

        @GetMapping("/proxy")
        String proxy(@RequestParam String url) {
            return client.get().uri(url).retrieve().body(String.class);
        }
    }
}

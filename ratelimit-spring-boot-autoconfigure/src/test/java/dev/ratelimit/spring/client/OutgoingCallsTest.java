package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Mode;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.support.HttpRequestWrapper;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class OutgoingCallsTest extends SharedAppTest {
    private final Partner partner = new Partner();

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                        spring.http.clients.imperative.factory: http-components
                        spring.http.clients.reactive.connector: http-components
                        ratelimit.trusted-proxies: none
                        ratelimit.api-key-header: Authorization
                        ratelimit.key-secret: a-secret-of-this-test
                        ratelimit.policies:
                          inbound: { limit: 9/h, key: api-key, paths: /** }
                          partner: { limit: 2/h, urls: "URL/v1/**", refund-on: 502 }
                          shops:   { limit: 1/h, urls: "GET URL/shops/{shop}/**", key: "path:shop+header:X-Token" }
                          each:    { limit: 1/h, urls: "URL/each", key: "param:tenant" }
                          tokens:  { limit: 9/h, urls: "URL/mine", key: api-key }
                          bulk:    { limit: 9/h, urls: "URL/bulk/**" }
                          personal: { limit: 9/h, urls: "URL/bulk/personal", key: "ip+header:X-Token" }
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
                Named.of("WebClient", url -> get(webClient(), url)),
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

    /** A body of unknown length arrives in chunks only if it was not buffered. */
    @ParameterizedTest
    @ValueSource(strings = {"/free", "/bulk"})
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    void bodiesAreStreamed(String path) {
        URI url = URI.create(partner.url(path));
        Supplier<Resource> body = () -> new InputStreamResource(new ByteArrayInputStream(new byte[10]));
        RestClient.Builder builder = app.bean(RestClient.Builder.class);
        RestClient derived = builder.build()
                .mutate()
                .requestFactory(new JdkClientHttpRequestFactory())
                .build();

        for (RestClient client : List.of(builder.build(), builder.clone().build(), derived)) {
            client.post().uri(url).body(body.get()).retrieve().toBodilessEntity();
        }
        app.bean(RestTemplateBuilder.class).build().postForObject(url, body.get(), String.class);
        app.bean(Service.class).post(url, body.get());

        assertThat(partner.arrivals).hasSize(5).allMatch(Partner.Arrival::chunked);
        assertThat(used("bulk", "")).isEqualTo(path.equals("/bulk") ? 5 : 0);
    }

    @Test
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    void aTemplateIsChargedOnceHoweverItIsChanged() {
        List<URI> seen = new ArrayList<>();
        ClientHttpRequestInterceptor logging = (request, body, execution) -> {
            seen.add(request.getURI());
            return execution.execute(request, body);
        };
        RestTemplateBuilder builder = app.bean(RestTemplateBuilder.class);
        var replaced = builder.build();
        replaced.setRequestFactory(new JdkClientHttpRequestFactory());
        replaced.setInterceptors(List.of(logging));
        var wrapped = builder.build();
        wrapped.setRequestFactory(new BufferingClientHttpRequestFactory(wrapped.getRequestFactory()));
        wrapped.getInterceptors().add(logging);
        var customized =
                builder.customizers(template -> {}).interceptors(logging).build();

        for (var template : List.of(replaced, wrapped, customized)) {
            template.getForObject(partner.url("/bulk"), String.class);
            template.getForObject(partner.url("/bulk"), String.class);
        }
        RestClient.create(customized).get().uri(partner.url("/bulk")).retrieve().toBodilessEntity();

        assertThat(seen).hasSize(7);
        assertThat(used("bulk", "")).isEqualTo(7);
    }

    @Test
    void anInterceptorStillGetsTheBufferedResponseThatItAskedFor() {
        RestClient client = app.bean(RestClient.Builder.class)
                .bufferContent((url, method) -> true)
                .requestInterceptor((request, body, next) -> {
                    ClientHttpResponse response = next.execute(request, body);
                    assertThat(response.getBody().readAllBytes()).hasSize(2);
                    return response;
                })
                .build();

        assertThat(client.get().uri(partner.url("/bulk")).retrieve().body(String.class))
                .isEqualTo("ok");
        assertThat(used("bulk", "")).isEqualTo(1);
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
    void aSecondTryDoesNotWaitForThePermitOfAResponseThatWasLeftOpen() {
        RestClient blocking = app.bean(RestClient.Builder.class)
                .requestInterceptor((request, body, next) -> {
                    ClientHttpResponse first = next.execute(request, body);
                    if (first.getStatusCode().is2xxSuccessful()) {
                        first.getBody().readAllBytes();
                    }
                    return next.execute(request, body);
                })
                .build();
        WebClient reactive = app.bean(WebClient.Builder.class)
                .filter((request, next) -> next.exchange(request).flatMap(first -> next.exchange(request)))
                .build();

        assertThat(get(blocking, partner.url("/export"))).isEqualTo("ok");
        partner.answerNext(401);
        assertThat(get(blocking, partner.url("/export"))).isEqualTo("ok");
        partner.answerNext(401);
        assertThat(get(reactive, partner.url("/export"))).isEqualTo("ok");

        assertThat(partner.arrivals).hasSize(6);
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
        get(partner.url("/each?tenant=a b"));
        restClient()
                .get()
                .uri(partner.url("/shops/c d/orders"))
                .header("X-Token", "x")
                .retrieve()
                .toBodilessEntity();
        assertThat(used("shops", "c d+x")).isEqualTo(1);
        assertThat(used("each", "a b")).isEqualTo(1);
        get(partner.url("/each"));
        assertThatThrownBy(() -> get(partner.url("/each?other=b"))).isInstanceOf(OutboundLimitException.class);
    }

    @SuppressWarnings("removal") // Applications still use RestTemplate.
    Stream<Named<Consumer<String>>> clientsThatTryThreeTimes() {
        ClientHttpRequestInterceptor interceptor = (request, body, next) -> {
            next.execute(request, body).close();
            next.execute(request, body).close();
            return next.execute(request, body);
        };
        ExchangeFilterFunction filter = (request, next) -> next.exchange(request)
                .flatMap(ClientResponse::releaseBody)
                .repeat(1)
                .then(Mono.defer(() -> next.exchange(request)));
        return Stream.of(
                Named.of(
                        "RestClient",
                        url -> get(
                                app.bean(RestClient.Builder.class)
                                        .requestInterceptor(interceptor)
                                        .build(),
                                url)),
                Named.of(
                        "a derived RestClient",
                        url -> get(
                                restClient()
                                        .mutate()
                                        .requestInterceptor(interceptor)
                                        .build(),
                                url)),
                Named.of("RestTemplate", url -> {
                    var template = app.bean(RestTemplateBuilder.class).build();
                    template.getInterceptors().add(interceptor);
                    template.getForObject(url, String.class);
                }),
                Named.of("a RestTemplate with a new factory", url -> {
                    var template = app.bean(RestTemplateBuilder.class).build();
                    template.setRequestFactory(new JdkClientHttpRequestFactory());
                    template.getInterceptors().add(interceptor);
                    template.getForObject(url, String.class);
                }),
                Named.of(
                        "WebClient",
                        url -> get(
                                app.bean(WebClient.Builder.class).filter(filter).build(), url)),
                Named.of(
                        "a derived WebClient",
                        url -> get(
                                webClient()
                                        .mutate()
                                        .filters(all -> all.add(0, (request, next) -> next.exchange(request)))
                                        .filter(filter)
                                        .build(),
                                url)));
    }

    @ParameterizedTest
    @MethodSource("clientsThatTryThreeTimes")
    void eachTryOfAnInterceptorOrAFilterIsCharged(Consumer<String> client) {
        assertThatThrownBy(() -> client.accept(partner.url("/v1/a"))).isInstanceOf(OutboundLimitException.class);

        assertThat(partner.arrivals).hasSize(2);
    }

    @Test
    void aCallIsMatchedAsItIsSentOrElseAsItWasWrittenAndItsKeyIsReadAsItIsSent() {
        URI chosen = URI.create(partner.url("/shops/s/orders"));
        RestClient blocking = app.bean(RestClient.Builder.class)
                .requestInterceptor((request, body, next) -> {
                    request.getHeaders().set("X-Token", "blocking");
                    return next.execute(
                            new HttpRequestWrapper(request) {
                                @Override
                                public URI getURI() {
                                    return request.getURI().getPath().equals("/bulk")
                                            ? URI.create(partner.url("/free"))
                                            : chosen;
                                }
                            },
                            body);
                })
                .build();
        WebClient reactive = app.bean(WebClient.Builder.class)
                .filter((request, next) -> next.exchange(ClientRequest.from(request)
                        .header("X-Token", "reactive")
                        .url(request.url().getPath().equals("/bulk") ? URI.create(partner.url("/free")) : chosen)
                        .build()))
                .build();

        for (String path : List.of("/free", "/bulk")) {
            get(blocking, partner.url(path));
            get(reactive, partner.url(path));
        }

        assertThat(List.of(used("shops", "s+blocking"), used("shops", "s+reactive"), used("bulk", "")))
                .containsExactly(1L, 1L, 2L);
        partner.answerNext(429);
        partner.answerNext(429);
        assertThatThrownBy(() -> get(blocking, partner.url("/bulk"))).hasMessageContaining("429");
        assertThatThrownBy(() -> get(reactive, partner.url("/bulk"))).hasMessageContaining("429");
        assertThat(partner.arrivals).as("Apache repeats neither").hasSize(6);
    }

    @Test
    void anApiKeyIsWhatFollowsTheScheme() {
        for (String credentials : List.of("Bearer abc", "bearer\tabc")) {
            restClient()
                    .get()
                    .uri(partner.url("/mine"))
                    .header("Authorization", credentials)
                    .retrieve()
                    .toBodilessEntity();
        }

        assertThat(used("tokens", "abc")).isEqualTo(2);
    }

    @Test
    void aTryOnAnotherThreadIsChargedToTheInboundCallerAndTheHeaderThatItSends() {
        assertThat(app.get("/later?url=" + partner.url("/bulk/personal"), "Authorization", "Bearer k")
                        .status())
                .isEqualTo(200);

        assertThat(List.of(used("personal", "127.0.0.1+late"), used("bulk", "")))
                .containsExactly(1L, 1L);
    }

    @Test
    void aRefusedCallIsNoRefusalOfTheInboundCaller() {
        String path = "/proxy?url=" + partner.url("/v1/a");
        assertThat(app.statuses(2, path, "Authorization", "Bearer k")).containsOnly(200);

        Reply reply = app.get(path, "Authorization", "Bearer k");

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
        return get(restClient(), url);
    }

    private static String get(RestClient client, String url) {
        return client.get().uri(url).retrieve().body(String.class);
    }

    private static String get(WebClient client, String url) {
        return client.get().uri(url).retrieve().bodyToMono(String.class).block();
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

        @PostExchange
        String post(URI url, @RequestBody Resource body);
    }

    @RestController
    @ImportHttpServices(Service.class)
    static class Api {
        private final RestClient client;
        private final WebClient onAnotherThread;

        Api(RestClient.Builder builder, WebClient.Builder reactive) {
            client = builder.build();
            onAnotherThread = reactive.filter((request, next) -> Mono.defer(
                                    () -> next.exchange(ClientRequest.from(request)
                                            .header("X-Token", "late")
                                            .build()))
                            .subscribeOn(Schedulers.parallel()))
                    .build();
        }

        @GetMapping("/later")
        String later(@RequestParam String url) {
            return get(onAnotherThread, url);
        }

        @GetMapping("/proxy")
        String proxy(@RequestParam String url) {
            return client.get().uri(url).retrieve().body(String.class);
        }
    }
}

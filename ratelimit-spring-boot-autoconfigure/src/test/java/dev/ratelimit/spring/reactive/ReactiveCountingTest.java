package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.ReactiveCostResolver;
import dev.ratelimit.spring.contract.CountingContract;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ReactiveCountingTest extends CountingContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(ReactiveApi.class);
    }

    @Override
    protected String settings() {
        return """
                spring.webflux.base-path: /base
                spring.webflux.apiversion: { use.header: X-Version, default: 1 }
                """;
    }

    @Override
    protected String prefix() {
        return "/base";
    }

    @ParameterizedTest
    @CsvSource({"/later, 200", "/events, 200", "/later-crash, 500", "/rewritten, 200"})
    void soIsOneThatEndsLater(String path, int status) {
        aRequestIsChargedAndReportedOnce(path, status);
    }

    @Test
    void aRequestThatAFilterSendsToADearerHandlerPaysItsResolversCost() {
        assertThat(get("/rewritten-dear").status()).isEqualTo(200);
        assertThat(used("all", "")).isEqualTo(12);
    }

    /** The router function stands for a gateway, whose upstream takes all of these for one path. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "/legacy//report",
                "/legacy/report/",
                "/legacy/./report",
                "/legacy/x/%2e%2e/r%65port;a",
                "/legacy/x/..%2Freport"
            })
    void aPathMeetsThePoliciesOfItsNormalFormToo(String path) {
        assertThat(app.statuses(2, prefix() + path)).containsExactly(200, 429);
    }

    @Test
    void aPathThatOnlyLooksExemptIsLimited() {
        assertThat(get("/files/../actuator/health").body()).isEqualTo("file");
        assertThat(used("all", "")).isEqualTo(1);
    }

    @Test
    void aUserSignedInByTheApplicationsOwnFilterIsKnown() {
        assertThat(app.statuses(2, prefix() + "/members", "X-User", "ann")).containsExactly(200, 429);
        assertThat(get("/members", "X-User", "bob").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/thrown", "/thrown-async", "/thrown-in-a-function"})
    void aThrownRefusalIsTheStandardOneAndCostsNothing(String path) {
        Reply refused = get(path);

        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.body()).startsWith("{\"error\":{\"code\":\"cost_exceeds_limit\"");
        assertThat(used("all", "")).isZero();
    }

    @RestController
    static class ReactiveApi {
        @GetMapping("/later")
        @RateLimited("named")
        Mono<Long> later() {
            return Mono.delay(Duration.ofMillis(2));
        }

        @GetMapping(path = "/events", produces = "text/event-stream")
        @RateLimited("named")
        Flux<Long> events() {
            return Flux.range(0, 3).concatMap(i -> later());
        }

        @GetMapping("/later-crash")
        @RateLimited("named")
        Mono<Long> laterCrash() {
            return later().then(Mono.error(new IllegalStateException("The test asked for a server error")));
        }

        @GetMapping("/priced")
        @RateLimited(costResolver = "dozen")
        void priced() {}

        @Bean
        ReactiveCostResolver dozen() {
            return exchange -> later().thenReturn(12L);
        }

        @Bean
        RouterFunction<ServerResponse> functions(RateLimiter limiter) {
            return RouterFunctions.route()
                    .GET("/function", request -> ServerResponse.ok().build())
                    .GET("/legacy/**", request -> ServerResponse.ok().build())
                    .GET("/files/function", request -> ServerResponse.ok().bodyValue("function"))
                    .GET(
                            "/thrown-in-a-function",
                            request -> ServerResponse.ok()
                                    .bodyValue(
                                            limiter.tryAcquire("other", "", 101).orThrow()))
                    .build();
        }

        @Bean
        WebFilter signInAndRewrite() {
            return (exchange, chain) -> {
                String user = exchange.getRequest().getHeaders().getFirst("X-User");
                String path = exchange.getRequest()
                        .getPath()
                        .value()
                        .replace("/rewritten-dear", "/priced")
                        .replace("/rewritten", "/both");
                return chain.filter(exchange.mutate()
                        .request(request -> request.path(path))
                        .principal(Mono.justOrEmpty(user).map(name -> () -> name))
                        .build());
            };
        }
    }
}

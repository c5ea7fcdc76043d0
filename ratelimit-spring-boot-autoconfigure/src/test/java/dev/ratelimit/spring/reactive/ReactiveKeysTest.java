package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.ReactiveCallerResolver;
import dev.ratelimit.spring.ReactiveCostResolver;
import dev.ratelimit.spring.contract.KeysContract;
import dev.ratelimit.spring.testing.WebApp;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

class ReactiveKeysTest extends KeysContract {
    private static final String[] MULTIPART = {"Content-Type", "multipart/form-data; boundary=b"};

    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive().beans(Hooks.class, Advice.class);
    }

    private static String upload(String disposition, String value, int files) {
        String file =
                "\r\n--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\n" + "x".repeat(100_000);
        return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + file.repeat(files)
                + "\r\n--b--\r\n";
    }

    /**
     * Form login reads only the form, and a model attribute prefers it, so a decoy in the query must not be the key.
     */
    @ParameterizedTest
    @ValueSource(strings = {"user=iris", " user=iris", "x=1&User=iris"})
    void aQueryThatDisagreesWithTheFormIsABadRequest(String form) {
        assertThat(app.form("/account?user=decoy", form).status()).isEqualTo(400);
        assertThat(used("account", "decoy")).isZero();
        assertThat(used("account", Caller.anonymous("127.0.0.1"))).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"name=\"user\"", "name=\"User\"", "name=\"user\"; filename=\"u\""})
    void soIsOneThatDisagreesWithAnUploadWhichTheHandlerParses(String disposition) {
        assertThat(app.send("POST", "/account?parts&user=decoy", upload(disposition, "iris", 1), MULTIPART)
                        .status())
                .isEqualTo(400);
        assertThat(app.send("POST", "/account?parts&user=iris", upload(disposition, "iris", 1), MULTIPART)
                        .body())
                .isEqualTo("2");
    }

    @Test
    void anUploadWithTheKeyInItIsStillThereForTheHandler() {
        String small = upload("name=\"user\"", "iris", 1);
        String large = upload("name=\"user\"", "iris", 10);

        assertThat(app.send("POST", "/account?raw", small, MULTIPART).body()).isEqualTo(small);
        assertThat(app.send("POST", "/account?parts", small, MULTIPART).body()).isEqualTo("2");
        assertThat(app.send("POST", "/account?parts", large, MULTIPART).body()).isEqualTo("2");
        assertThat(app.send("POST", "/account?raw", large, MULTIPART).status()).isEqualTo(413);
        assertThat(app.send("POST", "/account?raw&user=iris", large, MULTIPART).body())
                .hasSameSizeAs(large);
        assertThat(used("account", "iris")).isEqualTo(5);
    }

    @Test
    void aResolverMayReadTheBody() {
        assertThat(app.send("POST", "/weighed", "1234567", "Content-Type", "text/plain")
                        .body())
                .isEqualTo("1234567");
        assertThat(used("tokens", "")).isEqualTo(7);
    }

    @Test
    void aResolversErrorIsChargedAndGoesToTheAdvice() {
        assertThat(app.statuses(3, "/plans", "X-Broken", "yes")).containsExactly(418, 418, 429);
    }

    @RestControllerAdvice
    static class Advice {
        @ExceptionHandler(IOException.class)
        ResponseEntity<Void> broken() {
            return ResponseEntity.status(418).build();
        }
    }

    @RestController
    static class Hooks {
        /** It answers later and on another thread, as a database does. */
        @Bean
        ReactiveCallerResolver customers(Api api) {
            return exchange -> Mono.delay(Duration.ofMillis(2)).flatMap(tick -> {
                HttpHeaders headers = exchange.getRequest().getHeaders();
                return headers.containsHeader("X-Broken")
                        ? Mono.error(new IOException("The test asked for it"))
                        : Mono.justOrEmpty(api.customer(headers::getFirst));
            });
        }

        @Bean
        ReactiveCallerResolver unverified() {
            return new ReactiveCallerResolver() {
                @Override
                public Mono<Caller> resolve(ServerWebExchange exchange) {
                    return Mono.just(
                            Caller.of(exchange.getRequest().getQueryParams().getFirst("appid")));
                }

                @Override
                public boolean beforeAuthentication() {
                    return true;
                }
            };
        }

        @Bean
        ReactiveCostResolver price() {
            return exchange -> exchange.getFormData().map(form -> Long.parseLong(form.getFirst("n")));
        }

        @Bean
        ReactiveCostResolver weight() {
            return exchange -> raw(exchange).map(text -> (long) text.length());
        }

        @RequestMapping("/account")
        Mono<String> account(ServerWebExchange exchange) {
            MultiValueMap<String, String> query = exchange.getRequest().getQueryParams();
            if (query.containsKey("parts")) {
                return exchange.getMultipartData().map(parts -> Integer.toString(parts.size()));
            }
            return query.containsKey("raw")
                    ? raw(exchange)
                    : exchange.getFormData()
                            .map(form -> Stream.of(query, form)
                                    .flatMap(values -> values.getOrDefault("sig", List.of()).stream())
                                    .toList()
                                    .toString());
        }

        @PostMapping("/priced")
        @RateLimited(value = "tokens", costResolver = "price")
        @RateLimited("calls")
        Mono<String> priced(ServerWebExchange exchange) {
            return raw(exchange);
        }

        @PostMapping("/weighed")
        @RateLimited(value = "tokens", costResolver = "weight")
        String weighed(@RequestBody String body) {
            return body;
        }

        private static Mono<String> raw(ServerWebExchange exchange) {
            return DataBufferUtils.join(exchange.getRequest().getBody()).map(buffer -> {
                String text = buffer.toString(StandardCharsets.UTF_8);
                DataBufferUtils.release(buffer);
                return text;
            });
        }
    }
}

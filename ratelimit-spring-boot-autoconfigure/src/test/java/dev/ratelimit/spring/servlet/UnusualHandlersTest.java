package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.ApiVersionConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Handlers, paths and resolvers that are out of the ordinary are limited like any other. */
@ExtendWith(OutputCaptureExtension.class)
class UnusualHandlersTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        String many = IntStream.rangeClosed(0, 100)
                .mapToObj(i -> "  p" + i + ": { limit: " + (i == 100 ? 1 : 9) + "/h, key: global, paths: /many }\n")
                .collect(Collectors.joining());
        return WebApp.with("""
                ratelimit.policies:
                  orders: { limit: 9/h, key: global, paths: /api/v1/orders }
                  item:   { limit: 9/h, key: global, paths: /items/42 }
                  window: { limit: 5/h, key: bean:ownLimits, paths: /window, algorithm: fixed-window }
                  body:   { limit: 20/h, key: bean:fromBody }
                  meter:  { limit: 20/h, key: api-key, paths: /metered }
                """ + many, Api.class, Versions.class);
    }

    @Test
    void anAnnotationBehindAnInterfaceProxyApplies() {
        assertThat(app.statuses(2, "/proxied")).containsExactly(200, 429);
    }

    @Test
    void everySpellingOfAVersionOrAnIdMeetsThePolicyThatNamesOne() {
        for (String path : List.of("/api/v1/orders", "/api/1/orders", "/api/V1/orders", "/api/1.0.0/orders")) {
            assertThat(app.get(path).body()).isEqualTo("1");
        }
        assertThat(app.get("/api/v2/orders").body()).isEqualTo("2");
        assertThat(used("orders", "")).isEqualTo(4);
        assertThat(app.bean(RouteInspector.class).forPath("GET", "/api/1/orders"))
                .hasSize(1);

        assertThat(Stream.of("/items/042", "/items/0x2A", "/items/43")
                        .map(path -> app.get(path).body()))
                .containsExactly("42", "42", "43");
        assertThat(used("item", "")).isEqualTo(2);
    }

    @Test
    void moreThanAHundredPoliciesAreStillAllOrNone() {
        assertThat(app.statuses(2, "/many")).containsExactly(200, 429);
        assertThat(IntStream.rangeClosed(0, 100)
                        .mapToLong(i -> used("p" + i, ""))
                        .toArray())
                .containsOnly(1);
    }

    @Test
    void aCallersLimitsThatDoNotSuitThePolicyAreRepairedAndLogged(CapturedOutput log) {
        assertThat(app.statuses(3, "/window", "X-Limit", "2/h burst 50")).containsExactly(200, 200, 429);
        assertThat(app.get("/window", "X-Limit", "7/h, 8/h").standing()).startsWith("5 4 ");
        assertThat(log).containsOnlyOnce("own limits do not suit the policy 'window'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/echo", "/to-echo"})
    void resolversMayReadTheBodyAndTheHandlerStillGetsIt(String path) {
        assertThat(app.send("POST", path, "iris", "Content-Type", "text/plain").body())
                .isEqualTo("iris");
        assertThat(used("body", "iris")).isEqualTo(4);
    }

    @Test
    void aBodyThatCannotBeKeptForTheHandlerIsExplained(CapturedOutput log) {
        assertThat(app.send("POST", "/echo", "x".repeat(2 * 1024 * 1024 + 1), "Content-Type", "text/plain")
                        .status())
                .isEqualTo(413);
        assertThat(app.send("POST", "/echo", "--b--", "Content-Type", "multipart/form-data; boundary=b")
                        .status())
                .isEqualTo(500);
        assertThat(log).contains("A rate limit resolver must not read an upload's body");
    }

    @ParameterizedTest
    @CsvSource({"5, 20 14 1080", "19, 20 0 3600"})
    void theHeadersShowWhatTheHandlerChargedThroughTheJavaApi(long cost, String standing) {
        assertThat(app.get("/metered?cost=" + cost, "X-API-Key", "k").standing())
                .isEqualTo(standing);
    }

    @RestController
    interface Declared {
        @GetMapping("/proxied")
        void proxied();
    }

    static class Implementation implements Declared {
        @Override
        @RateLimited(limit = "1/h")
        public void proxied() {}
    }

    static class Versions implements WebMvcConfigurer {
        @Override
        public void configureApiVersioning(ApiVersionConfigurer versions) {
            versions.usePathSegment(1, path -> path.value().startsWith("/api/")).setVersionRequired(false);
        }
    }

    @RestController
    static class Api {
        @Autowired
        RateLimiter limiter;

        @Bean
        static Declared proxied() {
            return (Declared) new ProxyFactory(new Implementation()).getProxy();
        }

        @Bean
        static CallerResolver ownLimits() {
            return request -> Caller.of(request.getHeader("X-Limit")).withLimits(request.getHeader("X-Limit"));
        }

        @Bean
        static CallerResolver fromBody() {
            return request -> Caller.of(read(request));
        }

        @Bean
        static CostResolver bodyLength() {
            return request -> read(request).length();
        }

        private static String read(HttpServletRequest request) {
            try {
                return request.getReader().readLine();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @GetMapping({"/many", "/window"})
        void plain() {}

        @GetMapping(path = "/api/{version}/orders", version = "1")
        String first() {
            return "1";
        }

        @GetMapping(path = "/api/{version}/orders", version = "2")
        String second() {
            return "2";
        }

        @GetMapping("/items/{id}")
        long item(@PathVariable long id) {
            return id;
        }

        @PostMapping("/echo")
        @RateLimited(policy = "body", costResolver = "bodyLength")
        String echo(@RequestBody String body) {
            return body;
        }

        @PostMapping("/to-echo")
        ModelAndView toEcho() {
            return new ModelAndView("forward:/echo");
        }

        @GetMapping("/metered")
        String metered(@RequestParam long cost) {
            return limiter.tryAcquire("meter", "k", cost).toString();
        }
    }
}

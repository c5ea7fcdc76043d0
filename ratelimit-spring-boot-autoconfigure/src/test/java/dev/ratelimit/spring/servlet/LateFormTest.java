package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;

/** Forms that reach their handler after a wrong forecast, a forward or a dispatch. */
class LateFormTest extends SharedAppTest {
    private static final String FORM = "user=a%20b&n=3&sig=x%2by";

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                spring.mvc.apiversion: { use.header: X-Version, required: false }
                ratelimit:
                  policies:
                    account: { limit: 9/h, key: "param:user", paths: /dispatched/early }
                    tokens:  { limit: 9/h, key: global, paths: [/to/priced, /rewritten, /priced] }
                """, Api.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/versioned", "/to/stream", "/to/body?signed", "/dispatched", "/dispatched/early"})
    void aKeyLeavesTheBodyForTheHandler(String path) {
        assertThat(post(path, FORM).body()).isEqualTo(FORM);
        assertThat(used("account", "a b")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/to/priced", "/rewritten"})
    void aCostLeavesTheBodyForTheHandler(String path) {
        assertThat(post(path, FORM).body()).isEqualTo(FORM);
        assertThat(used("tokens", "")).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/to/field", "/inspected"})
    void theFieldsReachBothTheGateAndTheHandler(String path) {
        assertThat(post(path, FORM).body()).isEqualTo("x+y");
        assertThat(used("account", "a b")).isEqualTo(1);
    }

    @Test
    void aFormPastTheCapIsChargedAndGoesNoFurther() {
        assertThat(post("/versioned", "a&".repeat(10_000) + FORM).status()).isEqualTo(413);
        assertThat(used("account", Caller.anonymous("127.0.0.1"))).isEqualTo(1);
    }

    @Test
    void aFormThatTheGateDoesNotNeedIsTheServersToParse() {
        assertThat(post("/to/unlimited", FORM).body()).isEqualTo("x+y");
        assertThat(post("/to/unlimited", FORM + "&broken=%zz").status()).isEqualTo(400);
    }

    private Reply post(String path, String body) {
        return app.form(path, body, "X-Version", "2");
    }

    @RestController
    static class Api {
        @PostMapping(path = "/versioned", version = "1")
        void old() {}

        @PostMapping(
                path = {"/versioned", "/stream"},
                version = "2")
        @RateLimited("account")
        String stream(InputStream body) throws IOException {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }

        @PostMapping("/body")
        @RateLimited("account")
        String body(@RequestBody String body) {
            return body;
        }

        @PostMapping("/priced")
        @RateLimited(costResolver = "price")
        String priced(InputStream body) throws IOException {
            return stream(body);
        }

        @PostMapping("/field")
        @RateLimited("account")
        String field(@RequestParam("sig") String sig) {
            return sig;
        }

        @PostMapping("/unlimited")
        String unlimited(@RequestParam("sig") String sig) {
            return sig;
        }

        @PostMapping("/to/*")
        ModelAndView forward(HttpServletRequest request) {
            return new ModelAndView("forward:" + request.getRequestURI().substring("/to".length()));
        }

        @PostMapping("/inspected")
        ModelAndView inspected(@RequestParam("sig") String sig) {
            return new ModelAndView("forward:/field");
        }

        @PostMapping({"/dispatched", "/dispatched/early"})
        void dispatched(HttpServletRequest request, ServletResponse handled) {
            request.startAsync().dispatch("/stream");
        }

        @Bean
        CostResolver price() {
            return request -> Long.parseLong(request.getParameter("n"));
        }

        @Bean
        FilterRegistrationBean<Filter> rewrite() {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) ->
                    request.getRequestDispatcher("/priced").forward(request, response));
            registration.addUrlPatterns("/rewritten");
            registration.setOrder(0);
            return registration;
        }
    }
}

package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.contract.KeysContract;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

class KeysTest extends KeysContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Hooks.class);
    }

    @Test
    void theQueryWinsOverTheFormAsItDoesForTheHandler() {
        app.form("/account?user=iris", "user=other");

        assertThat(used("account", "iris")).isEqualTo(1);
    }

    @RestController
    static class Hooks {
        @Bean
        CallerResolver customers(Api api) {
            return request -> api.customer(request::getHeader);
        }

        @Bean
        CallerResolver unverified() {
            return new CallerResolver() {
                @Override
                public Caller resolve(HttpServletRequest request) {
                    return Caller.of(request.getParameter("appid"));
                }

                @Override
                public boolean beforeAuthentication() {
                    return true;
                }
            };
        }

        @Bean
        CostResolver price() {
            return request -> Long.parseLong(request.getParameter("n"));
        }

        @RequestMapping("/account")
        String account(HttpServletRequest request) throws IOException {
            return "raw".equals(request.getQueryString())
                    ? raw(request)
                    : Arrays.toString(request.getParameterValues("sig"));
        }

        @PostMapping("/priced")
        @RateLimited(value = "tokens", costResolver = "price")
        @RateLimited("calls")
        String raw(HttpServletRequest request) throws IOException {
            return new String(request.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}

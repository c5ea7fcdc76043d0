package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

/** Requests that leave the usual way through the filters, and must be limited all the same. */
class DetoursTest extends SharedAppTest {

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                management.endpoints.web.base-path: /
                ratelimit:
                  trusted-proxies: none
                  costs:
                    - { paths: /free, cost: 0 }
                  policies:
                    ip:      { limit: 2/h, key: ip, paths: [/ip, /priced, /health/**, /files/**] }
                    guesses: { limit: 2/h, key: ip, paths: /future, count: failures }
                    user:    { limit: 2/h, key: user, paths: /servlet }
                    keys:    { limit: 2/h, key: bean:customers, paths: /keys }
                    second:  { limit: 9/h, key: bean:customers, paths: /keys }
                    watched: { limit: 2/h, key: bean:customers, paths: /watched, mode: shadow }
                """, Api.class, Advice.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/early/ip",
                "/early/annotated",
                "/early/servlet",
                "/async/ip",
                "/async/annotated",
                "/async/servlet",
                "/late/ip",
                "/late/annotated",
                "/late/servlet"
            })
    void aRequestThatAFilterSendsElsewhereIsLimitedThere(String path) {
        assertThat(app.statuses(3, path)).containsExactly(200, 200, 429);
    }

    @Test
    void aCallerResolverThatThrowsIsAnsweredLikeAHandlerAndLimited() {
        AtomicInteger lookUps = app.bean(Api.class).lookUps;
        lookUps.set(0);

        assertThat(app.statuses(3, "/keys")).containsExactly(401, 401, 429);
        assertThat(lookUps).hasValue(3);
        assertThat(used("keys", Caller.anonymous("127.0.0.1"))).isEqualTo(2);
    }

    @Test
    void aCostResolverThatThrowsIsAnsweredLikeAHandlerAndLimited() {
        assertThat(app.statuses(3, "/priced?n=many")).containsExactly(400, 400, 429);
    }

    @Test
    void aResolverThatThrowsChangesNoResponseInShadowMode() {
        assertThat(app.statuses(3, "/watched")).containsOnly(200);
    }

    @Test
    void aFailureThatAFutureAlreadyHoldsIsCounted() {
        assertThat(app.statuses(3, "/future")).containsExactly(401, 401, 429);
    }

    @Test
    void dotSegmentsDoNotBorrowALowerCost() {
        assertThat(app.statuses(3, "/files/../free")).containsExactly(200, 200, 429);
    }

    @Test
    void theApplicationsOwnPathsBelowHealthAreLimited() {
        assertThat(app.statuses(3, "/health/records")).containsExactly(200, 200, 429);
        assertThat(app.statuses(3, "/health")).containsOnly(200);
    }

    @RestController
    static class Api {
        final AtomicInteger lookUps = new AtomicInteger();

        @GetMapping({"/ip", "/keys", "/watched", "/files/**", "/health", "/health/records"})
        void plain() {}

        @GetMapping("/future")
        CompletableFuture<Void> future() {
            return CompletableFuture.failedFuture(new ResponseStatusException(HttpStatus.UNAUTHORIZED));
        }

        @GetMapping("/annotated")
        @RateLimited(limit = "2/h")
        void annotated() {}

        @GetMapping("/priced")
        @RateLimited(costResolver = "price")
        void priced() {}

        @Bean
        CostResolver price() {
            return request -> Long.parseLong(request.getParameter("n"));
        }

        @Bean
        CallerResolver customers() {
            return request -> {
                lookUps.incrementAndGet();
                throw new ResponseStatusException(HttpStatus.UNAUTHORIZED);
            };
        }

        @Bean
        ServletRegistrationBean<HttpServlet> otherServlet() {
            return new ServletRegistrationBean<>(new EmptyServlet(), "/servlet");
        }

        @Bean
        FilterRegistrationBean<Filter> earlyRewrite() {
            return rewrite("/early", Ordered.HIGHEST_PRECEDENCE);
        }

        @Bean
        FilterRegistrationBean<Filter> asyncRewrite() {
            return rewrite("/async", Ordered.HIGHEST_PRECEDENCE);
        }

        @Bean
        FilterRegistrationBean<Filter> lateRewrite() {
            return rewrite("/late", 0);
        }

        private static FilterRegistrationBean<Filter> rewrite(String prefix, int order) {
            FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>((request, response, chain) -> {
                String path = ((HttpServletRequest) request).getRequestURI().substring(prefix.length());
                if (prefix.equals("/async")) {
                    request.startAsync().dispatch(path);
                } else {
                    request.getRequestDispatcher(path).forward(request, response);
                }
            });
            registration.addUrlPatterns(prefix + "/*");
            registration.setOrder(order);
            return registration;
        }
    }

    @RestControllerAdvice
    static class Advice {
        @ExceptionHandler(NumberFormatException.class)
        @ResponseStatus(HttpStatus.BAD_REQUEST)
        void notANumber() {}
    }

    static final class EmptyServlet extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {}
    }
}

package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.contract.CountingContract;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

class CountingTest extends CountingContract {
    private static final String UPLOAD = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\n"
            + "x".repeat(2000) + "\r\n--b--\r\n";
    private static final String[] MULTIPART = {"Content-Type", "multipart/form-data; boundary=b"};

    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(ServletApi.class);
    }

    @ParameterizedTest
    @CsvSource({
        "/async, 200",
        "/stream, 200",
        "/events, 200",
        "/forward, 200",
        "/redispatch, 200",
        "/async-crash, 500",
        "/gone, 410"
    })
    void soIsOneThatIsDispatchedAgain(String path, int status) {
        aRequestIsChargedAndReportedOnce(path, status);
    }

    @Test
    void aHandlerThatAFormsFieldSelectsKeepsItsOwnLimits() {
        handlersOnOnePathEachKeepTheirOwnLimits(
                "POST", "/form", "Content-Type", "application/x-www-form-urlencoded", "form-full", 6, 1);
    }

    @Test
    void aForwardToADearerHandlerPaysItsCost() {
        assertThat(get("/forward-dear").status()).isEqualTo(200);

        assertThat(used("all", "")).isEqualTo(10);
    }

    @Test
    void aPathThatOnlyLooksExemptIsLimited() {
        assertThat(get("/files/../actuator/health").body()).isEqualTo("file");
        assertThat(used("all", "")).isEqualTo(1);

        get("/actuator/health/../../nowhere");
        assertThat(used("all", "")).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/legacy/report",
                "/legacy//report",
                "/legacy/report/",
                "/legacy/x/../r%65port;a",
                "/actuator/health/../../legacy/report"
            })
    void pathPoliciesCoverOtherServlets(String path) {
        assertThat(app.statuses(2, contextPath() + path)).containsExactly(200, 429);
    }

    @Test
    void aRefusedUploadIsNotParsed() {
        assertThat(app.send("POST", prefix() + "/upload", UPLOAD, MULTIPART).status())
                .isEqualTo(413);
        assertThat(app.send("POST", prefix() + "/upload", UPLOAD, MULTIPART).status())
                .isEqualTo(429);
    }

    @Test
    void aUserSignedInByTheApplicationsOwnFilterIsKnown() {
        assertThat(app.statuses(2, prefix() + "/members", "X-User", "ann")).containsExactly(200, 429);
        assertThat(get("/members", "X-User", "bob", "X-Role", "PRO").remaining())
                .isEqualTo("2");
    }

    @Test
    void aThrownRefusalIsTheStandardOneAndCostsNothing() {
        for (String url : List.of(prefix() + "/thrown", prefix() + "/thrown-async", contextPath() + "/legacy/thrown")) {
            Reply refused = app.get(url);

            assertThat(refused.status()).isEqualTo(429);
            assertThat(refused.body())
                    .startsWith("{\"error\":{\"code\":\"cost_exceeds_limit\"")
                    .endsWith("\"other\",\"limit\":\"100/h\"}}");
            assertThat(used("all", "")).isZero();
        }
    }

    /** What precedes another servlet's path. */
    String contextPath() {
        return "";
    }

    @RestController
    static class ServletApi {
        @GetMapping("/async")
        @RateLimited("named")
        Callable<String> async() {
            return () -> "async";
        }

        @GetMapping("/stream")
        @RateLimited("named")
        StreamingResponseBody stream() {
            return out -> out.write(new byte[20_000]);
        }

        @GetMapping("/events")
        @RateLimited("named")
        SseEmitter events() throws IOException {
            SseEmitter events = new SseEmitter();
            events.send("one");
            events.complete();
            return events;
        }

        @GetMapping("/forward")
        ModelAndView forward(HttpServletRequest request) {
            return new ModelAndView("forward:" + sibling(request, "/both"));
        }

        @GetMapping("/forward-dear")
        ModelAndView forwardToDear(HttpServletRequest request) {
            return new ModelAndView("forward:" + sibling(request, "/dear"));
        }

        @GetMapping("/redispatch")
        void redispatch(HttpServletRequest request) {
            request.startAsync().dispatch(sibling(request, "/both"));
        }

        private static String sibling(HttpServletRequest request, String path) {
            return request.getPathInfo() == null ? path : request.getServletPath() + path;
        }

        @GetMapping("/async-crash")
        @RateLimited("named")
        Callable<String> asyncCrash() {
            return () -> List.<String>of().iterator().next();
        }

        @GetMapping("/gone")
        @RateLimited("named")
        void gone(HttpServletResponse response) throws IOException {
            response.sendError(410);
        }

        @PostMapping(path = "/upload", consumes = "multipart/form-data")
        @RateLimited(limit = "1/h")
        void upload() {}

        @Bean
        RouterFunction<ServerResponse> functions() {
            return RouterFunctions.route()
                    .GET("/function", request -> ServerResponse.ok().build())
                    .GET("/files/function", request -> ServerResponse.ok().body("function"))
                    .build();
        }

        @Bean
        ServletRegistrationBean<HttpServlet> legacy(RateLimiter limiter) {
            HttpServlet servlet = new HttpServlet() {
                @Override
                protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                    response.getWriter().write("begun");
                    if (request.getPathInfo().equals("/thrown")) {
                        limiter.tryAcquire("other", "", 101).orThrow();
                    }
                }
            };
            return new ServletRegistrationBean<>(servlet, "/legacy/*");
        }

        @Bean
        Filter signIn() {
            return (request, response, chain) -> chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public boolean isUserInRole(String role) {
                            return role.equals(getHeader("X-Role"));
                        }

                        @Override
                        public Principal getUserPrincipal() {
                            return getHeader("X-User") == null ? null : () -> getHeader("X-User");
                        }
                    },
                    response);
        }
    }
}

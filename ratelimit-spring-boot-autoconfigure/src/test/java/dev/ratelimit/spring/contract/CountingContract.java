package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.spring.web.RequestListener;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Which requests count, and that each counts once. A stack adds the router functions /function and /files/function. */
public abstract class CountingContract extends HttpContract {
    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with(settings() + """
                spring.servlet.multipart.max-file-size: 1KB
                spring.mvc.apiversion: { use.header: X-Version, required: false }
                report.limit: 7/h
                ratelimit:
                  policies:
                    all:    { limit: 100/h, key: global, paths: /**, exclude: "GET /items/{id:\\\\d{4,5}}" }
                    named:  { limit: 100/h, key: global }
                    other:  { limit: 100/h, key: global }
                    login:  { limit: 100/h, key: global, paths: "get,post /api/login" }
                    legacy: { limit: 1/h, key: global, paths: [/legacy/report, /function] }
                    member: { limit: 1/h, key: user, paths: /members, plans.pro: 3/h }
                """, Api.class, Inheriting.class, Listener.class));
    }

    protected String settings() {
        return "";
    }

    /** What precedes a controller's path in a URL. */
    protected String prefix() {
        return "";
    }

    protected Reply get(String path, String... headers) {
        return app.get(prefix() + path, headers);
    }

    @ParameterizedTest
    @CsvSource({"/both, 200", "/crash, 500"})
    protected void aRequestIsChargedAndReportedOnce(String path, int status) {
        List<String> heard = app.bean(Listener.class).heard;
        heard.clear();

        assertThat(get(path).status()).isEqualTo(status);

        assertThat(used("all", "")).isEqualTo(1);
        assertThat(used("named", "")).isEqualTo(1);
        await().pollDelay(Duration.ZERO)
                .untilAsserted(
                        () -> assertThat(heard).singleElement().asString().endsWith(" ALLOWED"));
    }

    @Test
    void listenersHearPatternsAndNeverUrls() {
        List<String> heard = app.bean(Listener.class).heard;
        heard.clear();
        get("/items/7");
        get("/items/1234");
        app.send("BREW", prefix() + "/nowhere/secret", "");
        get("/thrown");

        assertThat(heard)
                .containsExactly(
                        "GET /items/{id} ALLOWED",
                        "GET /items/{id} ALLOWED",
                        "OTHER /** ALLOWED",
                        "GET /thrown REJECTED");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/api/login",
                "/api/%6cogin",
                "/api/login;a=1",
                "/api;a=1/login",
                "/%61pi/l%6Fgin;jsessionid=1?x=%2F"
            })
    void everySpellingThatReachesAHandlerMeetsItsPolicies(String path) {
        assertThat(get(path).body()).isEqualTo("login");

        assertThat(List.of(used("login", ""), used("named", ""))).containsOnly(1L);
    }

    @Test
    void getCoversHeadAndOtherMethodsAreNotCharged() {
        app.send("HEAD", prefix() + "/api/login", "");
        app.send("DELETE", prefix() + "/api/login", "");
        app.send("OPTIONS", prefix() + "/api/login", "");

        assertThat(List.of(used("login", ""), used("named", ""))).containsOnly(1L);
    }

    @Test
    void allPathsOfAHandlerShareItsBudget() {
        assertThat(Stream.of("/items/1", "/items/2222", "/items/3")
                        .map(path -> get(path).status()))
                .containsExactly(200, 200, 429);
        assertThat(used("all", "")).isEqualTo(1);
        assertThat(get("/items/new").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /twin, , , plain, 1, 0",
        "GET, /twin?full, , , full, 5, 1",
        "GET, /twin, X-Beta, 1, beta, 3, 0",
        "POST, /twin, Content-Type, application/json, json, 2, 0",
        "POST, /twin, Content-Type, text/plain, text, 4, 1",
        "PUT, /twin, Accept, text/csv, csv, 7, 1",
        "PUT, /twin, Accept, text/html, html, 1, 0"
    })
    protected void handlersOnOnePathEachKeepTheirOwnLimits(
            String method, String path, String header, String value, String handler, long cost, long named) {
        String[] headers = header == null ? new String[0] : new String[] {header, value};

        assertThat(app.send(method, prefix() + path, "full=1", headers).body()).isEqualTo(handler);

        assertThat(used("all", "")).isEqualTo(cost);
        assertThat(used("named", "")).isEqualTo(named * cost);
    }

    @Test
    void handlersThatDifferByApiVersionKeepTheirOwnLimits() {
        assertThat(get("/versioned", "X-Version", "1").body()).isEqualTo("1");
        assertThat(List.of(used("all", ""), used("named", ""))).containsExactly(1L, 0L);

        assertThat(get("/versioned", "X-Version", "2").body()).isEqualTo("2");
        assertThat(List.of(used("all", ""), used("named", ""))).containsExactly(5L, 4L);
    }

    @Test
    void aWrongForecastIsHandedBack() {
        Reply reply = get("/files/function");

        assertThat(reply.body()).isEqualTo("function");
        assertThat(reply.remaining()).isNull();
        assertThat(used("other", "")).isZero();
        assertThat(used("all", "")).isEqualTo(1);
    }

    @Test
    void annotationsAreInheritedAndComposed() {
        assertThat(get("/inherited/composed").standing()).startsWith("7 4 ");
        assertThat(List.of(used("named", ""), used("other", ""))).containsExactly(3L, 0L);

        assertThat(get("/inherited/declared").standing()).startsWith("20 18 ");
        assertThat(List.of(used("named", ""), used("other", ""))).containsExactly(5L, 2L);

        get("/inherited/exempt");
        assertThat(List.of(used("named", ""), used("all", ""))).containsExactly(5L, 6L);
    }

    @Test
    void pathPoliciesCoverRouterFunctions() {
        assertThat(app.statuses(2, prefix() + "/function")).containsExactly(200, 429);
    }

    @RestController
    static class Api {
        @Autowired
        RateLimiter limiter;

        @GetMapping("/both")
        @RateLimited("all")
        @RateLimited("named")
        String both() {
            return "both";
        }

        @GetMapping("/dear")
        @RateLimited(cost = 10)
        void dear() {}

        @GetMapping("/crash")
        @RateLimited("named")
        String crash() {
            return List.<String>of().iterator().next();
        }

        @GetMapping("/api/login")
        @RateLimited("named")
        String login() {
            return "login";
        }

        @GetMapping("/items/{id}")
        @RateLimited(limit = "2/h")
        void item() {}

        @GetMapping({"/items/new", "/members"})
        void plain() {}

        @GetMapping("/files/**")
        @RateLimited("other")
        @RateLimited(limit = "9/h")
        String file() {
            return "file";
        }

        @GetMapping("/twin")
        String twin() {
            return "plain";
        }

        @GetMapping(path = "/twin", params = "full")
        @RateLimited(value = "named", cost = 5)
        String twinByParameter() {
            return "full";
        }

        @GetMapping(path = "/twin", headers = "X-Beta")
        @RateLimited(cost = 3)
        String twinByHeader() {
            return "beta";
        }

        @PostMapping(path = "/twin", consumes = "application/json")
        @RateLimited(cost = 2)
        String twinForJson() {
            return "json";
        }

        @PostMapping(path = "/twin", consumes = "text/*")
        @RateLimited(value = "named", cost = 4)
        String twinForText() {
            return "text";
        }

        @PutMapping(path = "/twin", produces = "text/csv")
        @RateLimited(value = "named", cost = 7)
        String twinAsCsv() {
            return "csv";
        }

        @PutMapping(path = "/twin", produces = "text/html")
        String twinAsHtml() {
            return "html";
        }

        @GetMapping(path = "/versioned", version = "1")
        String first() {
            return "1";
        }

        @GetMapping(path = "/versioned", version = "2")
        @RateLimited(value = "named", cost = 4)
        String second() {
            return "2";
        }

        @PostMapping("/form")
        void form() {}

        @PostMapping(path = "/form", params = "full")
        @RateLimited(value = "named", cost = 6)
        String formByField() {
            return "form-full";
        }

        @GetMapping("/thrown")
        Decision thrown() {
            return limiter.tryAcquire("other", "", 101).orThrow();
        }

        @GetMapping("/thrown-async")
        CompletableFuture<Decision> thrownAsync() {
            return CompletableFuture.supplyAsync(this::thrown);
        }

        @ExceptionHandler(RateLimitExceededException.class)
        String neverAsked() {
            return "the application's handler";
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited(limit = "${report.limit}", key = "${report.key:user}", cost = 3)
    @interface Report {}

    @RequestMapping("/inherited")
    interface Declared {
        @GetMapping("/declared")
        @RateLimited("other")
        @RateLimited(limit = "10/h")
        void declared();
    }

    @RateLimited(value = "named", cost = 2)
    abstract static class Base {}

    @RestController
    static class Inheriting extends Base implements Declared {
        @Override
        @RateLimited(limit = "20/h")
        public void declared() {}

        @GetMapping("/composed")
        @Report
        void composed() {}

        @GetMapping("/exempt")
        @RateLimited.Exempt
        void exempt() {}
    }

    public static class Listener implements RequestListener {
        public final List<String> heard = new CopyOnWriteArrayList<>();

        @Override
        public void decided(String route, Decision decision) {
            heard.add(route + " " + decision.outcome());
        }
    }
}

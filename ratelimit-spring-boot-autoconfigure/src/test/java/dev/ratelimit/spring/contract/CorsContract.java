package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Browser;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The page is served from localhost and the API from 127.0.0.1, which to a browser are two origins. A stack allows
 * {@link #ALLOWED} on /api/mvc by its CORS mappings, and on /api/filtered by a filter.
 */
public abstract class CorsContract extends HttpContract {
    protected static final String ALLOWED = "http://localhost:*";

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit:
                  retry-jitter: false
                  policies.api: { limit: 1/h, key: api-key, paths: /api/** }
                """, Api.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/api/annotated", "/api/mvc", "/api/filtered"})
    void theApplicationsPolicyAppliesToARefusal(String path) {
        String origin = "http://localhost:1";
        assertThat(app.send("OPTIONS", path, "", "Origin", origin, "Access-Control-Request-Method", "GET")
                        .status())
                .isEqualTo(200);
        assertThat(app.get(path, "Origin", origin).header("Access-Control-Expose-Headers"))
                .contains("RateLimit-Limit");

        Reply allowed = app.get(path, "Origin", origin);
        Reply foreign = app.get(path, "Origin", "http://other.test");
        Reply malformed = app.get(path, "Origin", "http://[:x");

        assertThat(allowed.header("Access-Control-Allow-Origin")).isEqualTo(origin);
        assertThat(allowed.header("Vary")).contains("Origin");
        assertThat(foreign.header("Access-Control-Allow-Origin")).isNull();
        for (Reply refused : List.of(allowed, foreign, malformed)) {
            assertThat(refused.status()).isEqualTo(429);
            assertThat(refused.body()).startsWith("{\"error\"").endsWith("}}");
        }
    }

    @Test
    void aRouteWithoutAPolicyGetsNone() {
        app.get("/api/private");

        assertThat(app.get("/api/private", "Origin", "http://localhost:1").header("Access-Control-Allow-Origin"))
                .isNull();
        assertThat(app.send("PUT", "/api/annotated", "", "Origin", "http://localhost:1")
                        .status())
                .isEqualTo(429);
    }

    @Test
    @Tag("slow")
    void aPageOnAnotherOriginReadsRetryAfter(@TempDir Path scratch) throws Exception {
        try (Browser browser = new Browser(scratch)) {
            browser.open("http://localhost:" + app.port() + "/page");

            browser.awaitText(
                    "body",
                    "[annotated 200 0 null][annotated 429 0 3600]",
                    "[mvc 200 0 null][mvc 429 0 3600]",
                    "[filtered 200 0 null][filtered 429 0 3600]",
                    "[private blocked][private blocked]");
        }
    }

    @RestController
    static class Api {

        @GetMapping("/api/annotated")
        @CrossOrigin(originPatterns = ALLOWED, exposedHeaders = "X-Own")
        void annotated() {}

        @GetMapping({"/api/mvc", "/api/filtered", "/api/private"})
        String plain() {
            return "plain";
        }

        @GetMapping(path = "/page", produces = "text/html")
        String page() {
            return """
                    <body><script type="module">
                    for (const name of ["annotated", "mvc", "filtered", "private"]) {
                      for (let i = 0; i < 2; i++) {
                        const seen = await fetch(`http://127.0.0.1:${location.port}/api/${name}`, {headers: {"X-API-Key": name}})
                          .then(r => `${r.status} ${r.headers.get("RateLimit-Remaining")} ${r.headers.get("Retry-After")}`, () => "blocked");
                        document.body.append(`[${name} ${seen}]`);
                      }
                    }
                    </script>""";
        }
    }
}

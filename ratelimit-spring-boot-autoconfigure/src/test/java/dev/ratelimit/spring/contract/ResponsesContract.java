package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Mode;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.greenbytes.http.sfv.ListElement;
import org.greenbytes.http.sfv.Parser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Headers and bodies. A stack adds /reset/handler, which sets X-Dropped, clears the response and answers "afresh".
 */
public abstract class ResponsesContract extends HttpContract {
    private static final String ODD_NAME = "GET /café/\"quoted\"";
    private static final String POLICIES = """
            ratelimit.policies:
              saas:   { limit: [2/min burst 4, 1000/day], key: api-key, paths: /saas }
              crowd:  { limit: 1/h, key: global, paths: /crowd }
              trial:  { limit: 1/h, key: user, paths: /trial, mode: shadow, ban: 1h }
              paced:  { limit: 10/s, key: api-key, paths: /paced, algorithm: leaky-bucket, max-wait: 250ms }
              fails:  { limit: 3/h, key: api-key, paths: [/upstream, /fails], count: failures }
              meter:  { limit: 20/h, key: api-key, paths: [/upstream, /cached, /settled, /reset/**] }
              proxy:  { limit: 9/day, key: global, paths: /proxy }
              parked: { limit: 1/h, key: user, paths: /trial, mode: off }
            """;

    /** A writer whose body is the policy's name, "says wait", and the Retry-After header. */
    protected abstract Class<?> ownBody();

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with(POLICIES, Api.class));
    }

    private WebApp start(String settings, Class<?>... beans) {
        return onStack(WebApp.with(POLICIES + settings, Api.class).beans(beans)).start();
    }

    private static Reply refusal(WebApp app, String path) {
        app.statuses(4, path);
        Reply refused = app.get(path);
        assertThat(refused.status()).isEqualTo(429);
        return refused;
    }

    private static JsonNode json(Reply reply) {
        return JsonMapper.shared().readTree(reply.body());
    }

    private static List<String> limitHeaders(Reply reply) {
        return reply.response().headers().map().keySet().stream()
                .map(name -> name.toLowerCase(Locale.ROOT))
                .filter(name -> name.contains("ratelimit") || name.equals("retry-after"))
                .toList();
    }

    /** An RFC 9651 list as another implementation reads it. */
    private static List<String> structured(String header) {
        List<String> items = new ArrayList<>();
        for (ListElement<?> item : Parser.parseList(header).get()) {
            Map<String, Object> parameters = new TreeMap<>();
            item.getParams().forEach((name, value) -> parameters.put(name, (Long) value.get()));
            items.add((String) item.get() + " " + parameters);
        }
        return items;
    }

    @Test
    void defaults() {
        assertThat(limitHeaders(app.get("/crowd"))).isEmpty();
        Set<Long> waits = new TreeSet<>();
        for (int i = 0; i < 200; i++) {
            Reply refused = app.get("/crowd");
            assertThat(refused.standing()).isEqualTo("1 0 3600");
            assertThat(refused.body()).contains("Retry in " + refused.header("Retry-After") + " seconds.");
            waits.add(Long.parseLong(refused.header("Retry-After")));
        }
        assertThat(waits).hasSizeGreaterThan(30).allMatch(wait -> wait >= 3600 && wait <= 3660);

        assertThat(json(refusal(app, "/caf%C3%A9/%22quoted%22"))
                        .at("/error/policy")
                        .asString())
                .isEqualTo(ODD_NAME);
    }

    @Test
    void structuredHeadersAndTheProblemBody() {
        try (WebApp app = start("ratelimit: { headers: structured, body: problem, retry-jitter: false }")) {
            Reply admitted = app.get("/saas");
            assertThat(structured(admitted.header("RateLimit"))).containsExactly("saas 2/min burst 4 {r=3, t=30}");
            assertThat(structured(admitted.header("RateLimit-Policy")))
                    .containsExactly("saas 2/min burst 4 {q=4, w=120}", "saas 1000/day {q=1000, w=86400}");

            Reply refused = refusal(app, "/caf%C3%A9/%22quoted%22");
            assertThat(structured(refused.header("RateLimit"))).containsExactly("GET /caf%c3%a9/\"quoted\" {r=0, t=1}");
            assertThat(structured(refused.header("RateLimit-Policy")))
                    .singleElement()
                    .asString()
                    .endsWith("{q=1, w=1}");
            assertThat(limitHeaders(refused)).containsExactlyInAnyOrder("ratelimit", "ratelimit-policy", "retry-after");
            assertThat(refused.header("Content-Type")).isEqualTo("application/problem+json");
            JsonNode problem = json(refused);
            assertThat(problem.get("type").asString()).endsWith("#quota-exceeded");
            assertThat(problem.get("status").asInt()).isEqualTo(429);
            assertThat(problem.get("violated-policies"))
                    .extracting(JsonNode::asString)
                    .containsExactly(ODD_NAME);
        }
    }

    @Test
    void legacyHeadersCountFromTheEpoch() {
        try (WebApp app = start("ratelimit.headers: legacy")) {
            app.clock().advance(Duration.ofMillis(400));
            Reply admitted = app.get("/saas");

            assertThat(limitHeaders(admitted)).hasSize(3);
            assertThat(admitted.header("X-RateLimit-Limit")).isEqualTo("4");
            assertThat(admitted.header("X-RateLimit-Remaining")).isEqualTo("3");
            assertThat(admitted.header("X-RateLimit-Reset"))
                    .isEqualTo(app.clock().instant().getEpochSecond() + 31 + "");
        }
    }

    @Test
    void noHeadersAndTheApplicationsOwnBody() {
        try (WebApp app = start("ratelimit: { headers: none, retry-jitter: false }", ownBody())) {
            Reply admitted = app.get("/saas");
            assertThat(limitHeaders(admitted)).isEmpty();
            assertThat(admitted.header("X-Left")).isEqualTo("3");

            Reply refused = refusal(app, "/saas");
            assertThat(limitHeaders(refused)).containsExactly("retry-after");
            assertThat(refused.body()).isEqualTo("saas says wait 30");
        }
    }

    @Test
    void shadowChangesNoResponseAndItsUsageCarriesOver() {
        try (WebApp app = start("ratelimit.mode: shadow")) {
            for (String path : List.of(
                    "/trial", "/trial", "/caf%C3%A9/%22quoted%22", "/caf%C3%A9/%22quoted%22", "/crowd", "/crowd")) {
                Reply reply = app.get(path);
                assertThat(reply.status()).isEqualTo(200);
                assertThat(limitHeaders(reply)).isEmpty();
            }

            app.limiter().overrides().setMode("crowd", Mode.ENFORCE, null);
            app.limiter().overrides().setMode("parked", Mode.ENFORCE, null);
            assertThat(app.get("/crowd").status()).isEqualTo(429);
            assertThat(app.statuses(2, "/trial")).containsExactly(200, 429);
        }
    }

    @Test
    void aDisabledLimiterLimitsNothing() {
        try (WebApp app = start("ratelimit: { enabled: false, store: redis }")) {
            assertThat(app.statuses(3, "/crowd")).containsOnly(200);
            assertThat(app.get("/context").body()).isEqualTo("allowed");
            assertThat(app.limiter().tryAcquire("anything", "anyone", 99).allowed())
                    .isTrue();
        }
    }

    @Test
    void aRequestIsHeldForItsTurnAndSaysSo() {
        assertThat(app.get("/paced").header("Server-Timing")).isNull();
        assertThat(app.get("/paced").header("Server-Timing")).isEqualTo("ratelimit;dur=100");
        long started = System.nanoTime();
        assertThat(app.get("/paced").header("Server-Timing")).isEqualTo("ratelimit;dur=200");
        assertThat(System.nanoTime() - started).isGreaterThanOrEqualTo(200_000_000);
        assertThat(app.get("/paced").status()).isEqualTo(429);
    }

    @Test
    void onlyAPreflightThatABrowserWouldSendIsExempt() {
        app.send("OPTIONS", "/proxy", "", "Origin", "http://app.test", "Access-Control-Request-Method", "GET");
        assertThat(app.limiter().peek("proxy", "").remaining()).isEqualTo(9);

        app.send("OPTIONS", "/proxy", "work", "Origin", "http://app.test", "Access-Control-Request-Method", "GET");
        app.send(
                "OPTIONS",
                "/proxy",
                "",
                "Origin",
                "http://app.test",
                "Access-Control-Request-Method",
                "GET",
                "Cookie",
                "session=1");
        assertThat(app.limiter().peek("proxy", "").remaining()).isEqualTo(7);
    }

    @Test
    void anUpstreamsHeadersGiveWayToOursAndABudgetOfFailuresIsNotShown() {
        Reply reply = app.get("/upstream");

        assertThat(reply.standing()).isEqualTo("20 19 180");
        assertThat(limitHeaders(reply)).hasSize(3);
        assertThat(limitHeaders(app.get("/fails"))).isEmpty();
        assertThat(refusal(app, "/fails").standing()).startsWith("3 0 ");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "public | 0",
                "max-age=60,Public | 0",
                "s-maxage=9 | 0",
                "max-age=60 | 0",
                "max-age=60,private | 3",
                "no-cache | 3"
            })
    void aResponseThatACacheMayShareHasNoCallersHeaders(String cacheControl, int headers) {
        Reply reply = app.get("/cached?control=" + cacheControl);

        assertThat(reply.header("Cache-Control")).isEqualTo(cacheControl);
        assertThat(limitHeaders(reply)).hasSize(headers);
    }

    @Test
    void theHeadersOutliveAHandlerThatClearsTheResponse() {
        assertOnlyOursOutliveAReset("/reset/handler");
    }

    protected void assertOnlyOursOutliveAReset(String path) {
        Reply reply = app.get(path);

        assertThat(reply.body()).isEqualTo("afresh");
        assertThat(reply.header("X-Dropped")).isNull();
        assertThat(reply.standing()).isEqualTo("20 19 180");
    }

    @Test
    void theHeadersShowACostThatTheHandlerSettled() {
        assertThat(app.get("/settled").standing()).isEqualTo("20 13 1260");
    }

    @RestController
    static class Api {
        @GetMapping({"/crowd", "/trial", "/paced"})
        void plain() {}

        @GetMapping("/saas")
        ResponseEntity<Void> saas(@RequestAttribute(RateLimitContext.DECISION_ATTRIBUTE) Decision decision) {
            return ResponseEntity.ok()
                    .header("X-Left", Long.toString(decision.remaining()))
                    .build();
        }

        @GetMapping("/café/\"quoted\"")
        @RateLimited(limit = "1/100ms")
        void odd() {}

        @GetMapping("/upstream")
        ResponseEntity<String> upstream() {
            return ResponseEntity.ok()
                    .header("ratelimit-limit", "5000")
                    .header("RateLimit-Remaining", "4999")
                    .header("RateLimit-Policy", "5000;w=1")
                    .body("theirs");
        }

        @GetMapping("/cached")
        ResponseEntity<String> cached(@RequestParam String control) {
            return ResponseEntity.ok().header("Cache-Control", control).body("cached");
        }

        @GetMapping("/settled")
        String settled(RateLimitContext context) {
            context.settle(7);
            return "settled";
        }

        @GetMapping("/context")
        String context(RateLimitContext context) {
            context.settle(5);
            return context.decision().toString();
        }
    }
}

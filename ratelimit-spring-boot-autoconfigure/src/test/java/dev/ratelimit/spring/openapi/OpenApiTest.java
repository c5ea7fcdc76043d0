package dev.ratelimit.spring.openapi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.testing.WebApp;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springdoc.core.models.GroupedOpenApi;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class OpenApiTest {
    private static final String DOCUMENT = "/v3/api-docs";
    private static final String POLICIES = """
            ratelimit:
              trusted-proxies: none
              exempt.paths: /v1/free
              policies:
                per-key: { limit: [60/min, 1000/day], key: api-key, paths: /v1/** }
                trial:   { limit: 11/min, key: ip, paths: /**, mode: shadow }
                shared:  { limit: 9/s, key: global, paths: /shared, on-outage: deny }
                login:   { limit: 5/15m, key: "ip+param:user_name", paths: POST /login, count: failures, ban: 30m }
                wide:    { limit: [900/h, 20/s], key: ip, paths: /mixed, count: requests }
                costly:  { limit: 50/min, key: ip, paths: /mixed }
                narrow:  { limit: 8/min, key: ip, paths: /mixed, count: requests }
                reports: { limit: 10/h, plans: { pro: 100/h, staff: unlimited } }
            """;

    private static WebApp app;

    @BeforeAll
    static void start() {
        app = start("");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void anOperationListsItsLimitsAndCostAfterItsOwnDescription() {
        JsonNode search = operation(app, "get", "/v1/search");

        assertThat(search.get("description").asString()).isEqualTo("""
                Finds things.

                **Rate limits**

                - 60/min and 1000/day per API key. A request costs 10.""");
        assertThat(search.get("x-ratelimit")).isEqualTo(json("""
                [{"policy": "per-key", "limit": ["60/min", "1000/day"], "key": "api-key",
                  "algorithm": "token-bucket", "count": "cost", "cost": 10}]"""));
        assertThat(search.has("parameters")).as("the RateLimitContext").isFalse();
    }

    @Test
    void plansResolversKeysAndCountsAreSpeltOut() {
        assertThat(description("get", "/reports/{name}"))
                .endsWith("- 10/h per user. Plan pro: 100/h. Plan staff: unlimited. The cost depends on the request.");
        assertThat(operation(app, "get", "/reports/{name}").at("/x-ratelimit/0").has("cost"))
                .isFalse();
        assertThat(description("post", "/login"))
                .endsWith("- 5/15m per IP address and user\\_name parameter. Only failed requests count."
                        + " A caller who goes over is banned for 30m.");
        assertThat(operation(app, "post", "/login").at("/x-ratelimit/0/ban").asString())
                .isEqualTo("30m");
        assertThat(description("get", "/files/{rest}")).endsWith("- 7/min per user. A request costs 1.");
    }

    @Test
    void theLimitThatAdmitsTheFewestRequestsAtOnceComesFirst() {
        assertThat(description("get", "/mixed")).containsSubsequence("- 50/min", "- 8/min", "- 20/s and 900/h");
    }

    @Test
    void handlersThatShareAnOperationShowTheLimitsOfBoth() {
        assertThat(description("get", "/export")).contains("- 2/min per user", "- 3/min per user");
    }

    @Test
    void operationsThatNothingCanRefuseAreLeftAlone() {
        for (String path : List.of("/v1/free", "/login")) {
            JsonNode operation = operation(app, "get", path);
            assertThat(operation.propertyNames()).doesNotContain("description", "x-ratelimit");
            assertThat(operation.get("responses").propertyNames()).containsExactlyInAnyOrder("200", "409");
            assertThat(operation.findValues("headers")).isEmpty();
        }
    }

    @Test
    void aGlobalPolicyShowsHeadersOnlyWhenItRefusesAndOneThatDeniesHasA503() {
        JsonNode responses = operation(app, "get", "/shared").get("responses");

        assertThat(responses.get("200").has("headers")).isFalse();
        assertThat(responses.at("/429/headers").propertyNames()).contains("RateLimit-Limit");
        assertThat(responses.at("/503/headers").propertyNames()).containsExactly("Retry-After");
        assertThat(operation(app, "get", "/v1/search").get("responses").has("503"))
                .isFalse();
    }

    @Test
    void theApplicationsOwn429IsKept() {
        JsonNode refusal = operation(app, "get", "/files/{rest}").at("/responses/429");

        assertThat(refusal.get("description").asString()).isEqualTo("Slow down");
        assertThat(refusal.get("headers").propertyNames()).contains("Retry-After", "RateLimit-Reset");
    }

    @Test
    void anOverrideReachesEveryCachedDocumentAndSoDoesItsEnd() {
        List<String> documents = List.of(DOCUMENT, DOCUMENT + "/v1");
        Runnable showsTheConfiguredLimit = () -> assertEach(documents, "60/min and 1000/day per API key");
        showsTheConfiguredLimit.run();

        app.limiter().overrides().setLimit("per-key", Limit.parseAll("30/min"), Duration.ofMinutes(1));
        assertEach(documents, "30/min and 1000/day per API key");

        app.clock().advance(Duration.ofMinutes(1));
        showsTheConfiguredLimit.run();

        app.limiter().overrides().setMode("per-key", Mode.OFF, Duration.ofMinutes(1));
        assertThat(app.get(DOCUMENT + "/v1").body()).contains("/v1/search").doesNotContain("x-ratelimit", "\"429\"");
        app.clock().advance(Duration.ofMinutes(1));
    }

    @Test
    void aPlansOverrideIsShown() {
        app.get(DOCUMENT);
        app.limiter()
                .overrides()
                .on("reports")
                .plan("pro")
                .duration(Duration.ofMinutes(1))
                .setLimit(Limit.parseAll("7/h"));
        assertEach(List.of(DOCUMENT), "10/h per user. Plan pro: 7/h.");
        app.clock().advance(Duration.ofMinutes(1));
    }

    @Test
    void theCacheIsKeptWhileNothingChanges() {
        app.get(DOCUMENT);
        int builds = app.bean(AtomicInteger.class).get();

        app.get(DOCUMENT);

        assertThat(app.bean(AtomicInteger.class)).hasPositiveValue().hasValue(builds);
    }

    @Test
    void theDocumentMatchesRealResponsesInTheDefaultStyle() {
        assertMatchesRealResponses(app, "RateLimit-Limit", "RateLimit-Remaining", "RateLimit-Reset");
    }

    @Test
    void theDocumentMatchesRealResponsesInOtherStylesAndInOpenApi30() {
        try (WebApp other = start("  headers: structured\n  body: problem\nspringdoc.api-docs.version: openapi_3_0")) {
            assertMatchesRealResponses(other, "RateLimit", "RateLimit-Policy");
        }
    }

    @Test
    void aBodyThatTheApplicationWritesIsNotDescribed() {
        try (WebApp other = start("  headers: legacy", OwnBody.class)) {
            JsonNode refusal = operation(other, "get", "/v1/search").at("/responses/429");

            assertThat(refusal.has("content")).isFalse();
            assertThat(refusal.get("headers").propertyNames())
                    .containsExactly("X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset", "Retry-After");
        }
    }

    @Test
    void withLimitingOffTheDocumentHasNoTraceOfIt() {
        try (WebApp other = start("  enabled: false")) {
            assertThat(other.get(DOCUMENT).body()).contains("/v1/search").doesNotContainIgnoringCase("ratelimit");
        }
    }

    private static void assertMatchesRealResponses(WebApp app, String... headers) {
        WebApp.Reply admitted = app.get("/v1/search");
        app.statuses(5, "/v1/search");
        WebApp.Reply refused = app.get("/v1/search");
        JsonNode document = json(app.get(DOCUMENT).body());
        JsonNode responses = document.at("/paths/~1v1~1search/get/responses");

        assertThat(refused.status()).isEqualTo(429);
        assertThat(responses.at("/200/headers").propertyNames())
                .containsExactly(headers)
                .allMatch(name -> admitted.header(name) != null);
        assertThat(responses.at("/429/headers").propertyNames())
                .hasSize(headers.length + 1)
                .allMatch(name -> refused.header(name) != null);
        JsonNode content = responses.at("/429/content").get(refused.header("Content-Type"));
        assertFits(
                json(refused.body()),
                document.at(content.at("/schema/$ref").asString().substring(1)));
    }

    private static void assertFits(JsonNode value, JsonNode schema) {
        String type = value.isObject() ? "object" : value.isArray() ? "array" : value.isInt() ? "integer" : "string";
        assertThat(schema.get("type").asString()).isEqualTo(type);
        assertThat(schema.path("properties").propertyNames()).containsExactlyElementsOf(value.propertyNames());
        value.properties()
                .forEach(field ->
                        assertFits(field.getValue(), schema.get("properties").get(field.getKey())));
        if (schema.has("enum")) {
            assertThat(schema.get("enum").values()).contains(value);
        }
    }

    private static void assertEach(List<String> documents, String limit) {
        for (String document : documents) {
            for (String language : List.of("en", "fr")) {
                assertThat(app.get(document, "Accept-Language", language).body())
                        .containsOnlyOnce(limit)
                        .containsOnlyOnce("per API key");
            }
        }
    }

    private static WebApp start(String moreYaml, Class<?>... moreBeans) {
        Class<?>[] beans = Stream.concat(Stream.of(Api.class, Advice.class, Beans.class), Stream.of(moreBeans))
                .toArray(Class<?>[]::new);
        return WebApp.with(POLICIES + moreYaml, beans).openApi().start();
    }

    private static String description(String method, String path) {
        return operation(app, method, path).get("description").asString();
    }

    private static JsonNode operation(WebApp app, String method, String path) {
        return json(app.get(DOCUMENT).body()).get("paths").get(path).get(method);
    }

    private static JsonNode json(String text) {
        return JsonMapper.shared().readTree(text);
    }

    @RestController
    static class Api {
        @GetMapping("/v1/search")
        @Operation(description = "Finds things.")
        @RateLimited(cost = 10)
        void search(RateLimitContext context) {}

        @GetMapping({"/v1/free", "/shared", "/login"})
        void plain() {}

        @GetMapping("/mixed")
        @RateLimited(cost = 10)
        void mixed() {}

        @PostMapping("/login")
        void login() {}

        @GetMapping("/reports/{name:[a-z]{2,9}}")
        @RateLimited(policy = "reports", costResolver = "pages")
        void report(@PathVariable String name) {}

        @GetMapping("/files/{*rest}")
        @ApiResponse(responseCode = "429", description = "Slow down")
        @RateLimited(limit = "7/min")
        void file(@PathVariable String rest) {}

        @GetMapping(path = "/export", produces = "text/csv")
        @RateLimited(limit = "2/min")
        void csv() {}

        @GetMapping(path = "/export", produces = "application/pdf")
        @RateLimited(limit = "3/min")
        void pdf() {}
    }

    @RestControllerAdvice
    static class Advice {
        @ExceptionHandler(ArithmeticException.class)
        @ResponseStatus(HttpStatus.CONFLICT)
        String conflict() {
            return "conflict";
        }
    }

    static class Beans {
        @Bean
        CostResolver pages() {
            return request -> 2;
        }

        @Bean
        GroupedOpenApi v1() {
            return GroupedOpenApi.builder().group("v1").pathsToMatch("/v1/**").build();
        }

        @Bean
        AtomicInteger builds() {
            return new AtomicInteger();
        }

        @Bean
        GlobalOpenApiCustomizer buildCounter(AtomicInteger builds) {
            return document -> builds.incrementAndGet();
        }
    }

    static class OwnBody {
        @Bean
        RejectionWriter plainText() {
            return (request, response, decision) -> response.getWriter().write("Slow down");
        }
    }
}

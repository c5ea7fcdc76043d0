package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Crowd;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SampleInMemoryTest {
    private static final Path RULES = Path.of("../docs/prometheus");

    private static RunningSample sample;

    @BeforeAll
    static void start() {
        sample = new RunningSample();
    }

    @AfterAll
    static void stop() {
        sample.close();
    }

    @BeforeEach
    void letEveryBudgetRefill() {
        sample.clock.advance(Duration.ofDays(2));
    }

    @Test
    void anyKeyGetsSixtyMessagesAMinute() {
        assertThat(statuses(60, i -> sample.get("/v1/messages", "made-up"))).containsOnly(200);

        HttpResponse<String> refused = sample.get("/v1/messages", "made-up");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.body()).contains("\"policy\":\"per-key\"");
        assertThat(sample.get("/v1/messages", "another").body()).contains("Build 412 passed");

        sample.clock.advance(Duration.ofSeconds(1));
        assertThat(statuses(2, i -> sample.get("/v1/messages", "made-up"))).containsExactly(200, 429);
    }

    @Test
    void aSearchCostsTen() {
        HttpResponse<String> found = sample.get("/v1/search?q=DEPLOY", "demo");

        assertThat(found.headers().firstValue("RateLimit-Remaining")).hasValue("50");
        assertThat(found.body()).contains("Deploy finished").doesNotContain("passed");
    }

    @Test
    void aSecondExportWaitsForItsTurn() {
        assertThat(sample.get("/v1/export", "demo").headers().firstValue("Server-Timing"))
                .isEmpty();

        HttpResponse<String> held = sample.get("/v1/export", "demo");
        assertThat(held.body()).startsWith("ci: Build 412 passed\n");
        assertThat(held.headers().firstValue("Server-Timing").orElseThrow()).startsWith("ratelimit;dur=5");
    }

    @Test
    void aPhoneGetsThreeTextsAnHourAndTheGatewayIsPaced() {
        assertThat(statuses(4, i -> sample.post("/v1/texts", "{\"phone\":\"555-0100\",\"text\":\"hi\"}")))
                .containsExactly(200, 200, 200, 429);

        assertThat(sample.post("/v1/texts", "{\"phone\":\"555-0101\",\"text\":\"hi\"}")
                        .body())
                .isEqualTo("Sent 2 characters");
        assertThat(sample.get("/actuator/prometheus").body())
                .contains("ratelimit_decisions_total{outcome=\"delayed\",policy=\"sms-gateway\"} 3.0");
    }

    @Test
    void aKeyMayHaveTwoStreamsOpen() {
        assertThat(Crowd.run(3, i -> sample.get("/v1/stream", "demo").statusCode()))
                .containsExactlyInAnyOrder(200, 200, 429);
    }

    @Test
    void paidPlansGetMoreReports() {
        assertThat(statuses(4, i -> sample.get("/v1/report", "free"))).containsExactly(200, 200, 200, 429);
        assertThat(statuses(5, i -> sample.get("/v1/report", "pro-1"))).containsOnly(200);
        assertThat(statuses(5, i -> sample.get("/v1/report", "enterprise-1"))).containsOnly(200);
    }

    @Test
    void onlyWrongPasswordsLeadToABan() {
        sample.post("/signup", credentials("owner", "right"));

        assertThat(statuses(4, i -> sample.post("/login", credentials("nobody", "wrong"))))
                .containsOnly(401);
        assertThat(statuses(2, i -> sample.post("/login", credentials("owner", "right"))))
                .containsOnly(200);
        assertThat(statuses(2, i -> sample.post("/login", credentials("owner", "wrong"))))
                .containsExactly(401, 429);

        sample.clock.advance(Duration.ofMinutes(29));
        assertThat(sample.post("/login", credentials("owner", "right")).statusCode())
                .isEqualTo(429);
        sample.clock.advance(Duration.ofMinutes(1));
        assertThat(sample.post("/login", credentials("owner", "right")).statusCode())
                .isEqualTo(200);
    }

    @Test
    void anAddressMakesThreeAccountsADayHoweverManyTypos() {
        assertThat(statuses(4, i -> sample.post("/signup", credentials("", "secret"))))
                .containsOnly(400);
        assertThat(statuses(4, i -> sample.post("/signup", credentials("user" + i, "secret"))))
                .containsExactly(201, 201, 201, 429);
    }

    @Test
    void isHealthyWithoutRedisAndChangesNothingThroughActuator() {
        assertThat(sample.get("/actuator/health").body())
                .contains("\"ratelimit\"")
                .doesNotContain("redis", "DOWN");
        assertThat(sample.post("/actuator/ratelimit/override", "{\"policy\":\"login\",\"mode\":\"off\"}")
                        .statusCode())
                .isEqualTo(403);
    }

    @Test
    void servesSwaggerUi() {
        assertThat(sample.get("/swagger-ui/index.html").body()).contains("swagger-ui-bundle.js");
        assertThat(sample.get("/v3/api-docs").body()).contains("\"/v1/search\"", "X-API-Key");
    }

    @Test
    void thePrometheusRulesNameOnlyWhatIsScraped() throws Exception {
        String rules = Files.readString(RULES.resolve("ratelimit-rules.yml"));
        String scrape = sample.get("/actuator/prometheus").body();

        assertThat(matches("(?<![:\\w])ratelimit_\\w+", rules))
                .isNotEmpty()
                .allSatisfy(metric -> assertThat(scrape).containsPattern("(?m)^" + metric + "[{ ]"));
        assertThat(matches("outcome=\"\\w+\"", rules))
                .isNotEmpty()
                .allSatisfy(label -> assertThat(scrape).contains("ratelimit_decisions_total{" + label + ",policy="));
    }

    @Test
    void thePrometheusRulesPassTheirOwnTests() throws Exception {
        Process promtool = new ProcessBuilder("promtool", "test", "rules", "ratelimit-rules-test.yml")
                .directory(RULES.toFile())
                .redirectErrorStream(true)
                .start();
        List<String> report = promtool.inputReader().lines().toList();

        assertThat(promtool.waitFor()).as(String.join("\n", report)).isZero();
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }

    private static List<Integer> statuses(int times, IntFunction<HttpResponse<String>> request) {
        return IntStream.range(0, times)
                .mapToObj(request)
                .map(HttpResponse::statusCode)
                .toList();
    }

    private static String credentials(String username, String password) {
        return "{\"username\":\"%s\",\"password\":\"%s\"}".formatted(username, password);
    }
}

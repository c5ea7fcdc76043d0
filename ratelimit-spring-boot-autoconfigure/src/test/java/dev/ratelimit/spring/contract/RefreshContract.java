package dev.ratelimit.spring.contract;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.TestRedis;
import dev.ratelimit.testing.Waits;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A configuration file that is changed, and read again by {@code POST /actuator/refresh}. Usage is in Redis. */
@ExtendWith(OutputCaptureExtension.class)
public abstract class RefreshContract extends HttpContract {
    private static final String API = "ratelimit.policies.api: { limit: 5/h, key: api-key, paths: /v1/** }\n";
    private static final String[] KEY = {"X-API-Key", "demo"};

    private Path file;

    @Override
    protected WebApp.Builder application() {
        try {
            file = Files.createTempFile("limits", ".yml");
            file.toFile().deleteOnExit();
            Files.writeString(file, API);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return onStack(WebApp.with(
                        """
                spring.data.redis: { host: "%s", port: %d }
                ratelimit: { store: redis, namespace: "%s", redis.clock: client }
                management.endpoints.web.exposure.include: refresh, ratelimit
                """.formatted(
                                TestRedis.shared().host(), TestRedis.shared().port(), UUID.randomUUID()),
                        Api.class,
                        Mailer.class)
                .arguments("--spring.config.import=file:" + file)
                .redis()
                .actuator()
                .cloud());
    }

    @BeforeEach
    void startFromTheFirstConfiguration() throws IOException {
        refresh(API);
    }

    @Test
    void limitsPlansPathsAndCostsChangeTogetherAndUsageStays() throws IOException {
        assertThat(app.statuses(6, "/v1/items", KEY)).endsWith(200, 429);

        refresh("""
                ratelimit:
                  headers: legacy
                  costs: [{ paths: /v2/**, cost: 3 }]
                  policies:
                    api: { limit: 20/h, key: api-key, paths: /v2/**, plans: { anonymous: 7/h } }
                    added: { limit: 1/h, key: global, paths: /v3/** }
                """);

        assertThat(app.bean(MeterRegistry.class)
                        .get("ratelimit.decisions")
                        .tag("policy", "added")
                        .counters())
                .hasSize(4);
        assertThat(app.get("/v2/items", KEY).header("X-RateLimit-Remaining")).isEqualTo("12");
        assertThat(app.get("/v2/items").header("X-RateLimit-Remaining")).isEqualTo("4");
        assertThat(app.get("/v1/items", KEY).header("X-RateLimit-Remaining")).isNull();
        assertThat(app.statuses(2, "/v3/items")).containsExactly(200, 429);
        assertThat(app.get("/actuator/ratelimit").body()).contains("\"added\"", "20/h");

        refresh(API);
        assertThat(app.statuses(2, "/v3/items")).containsExactly(200, 200);
        assertThat(app.limiter().policies()).extracting(Policy::name).doesNotContain("added");
    }

    @Test
    void placeholdersOnHandlersAndMethodsAreReadAgain() throws IOException {
        Mailer mailer = app.bean(Mailer.class);
        assertThat(app.statuses(2, "/search")).containsExactly(200, 429);
        mailer.send();
        assertThatThrownBy(mailer::send).isInstanceOf(RateLimitExceededException.class);

        refresh(API + "search.limit: 3/h\nmail.limit: 2/h");

        assertThat(app.statuses(3, "/search")).containsExactly(200, 200, 429);
        mailer.send();
        assertThatThrownBy(mailer::send).isInstanceOf(RateLimitExceededException.class);
        assertThat(app.send(
                                "POST",
                                "/actuator/ratelimit/refusals",
                                "{\"policy\":\"Mailer.send\"}",
                                "Content-Type",
                                "application/json")
                        .body())
                .contains("\"limit\":\"2/h\",\"route\":\"Mailer.send\"");
    }

    @Test
    void overridesAndTheApplicationsOwnPoliciesStay() throws IOException {
        app.limiter().addPolicy(Policy.of("own", "1/h"));
        PolicyOverride raise =
                app.limiter().overrides().setCallerLimit("api", Caller.of("demo"), Limit.parseAll("99/h"), null);

        refresh(API.replace("5/h", "6/h") + "ratelimit.costs: [{ paths: /v1/big, cost: 4 }]");

        assertThat(app.get("/v1/items", KEY).remaining()).isEqualTo("98");
        assertThat(app.limiter().policies()).extracting(Policy::name).contains("own");
        assertThatThrownBy(() -> app.limiter().overrides().setLimit("api", Limit.parseAll("3/h"), null))
                .hasMessageContaining("the cost 4 can never fit");
        app.limiter().overrides().remove(raise.id());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            ratelimit.policies.other.limit: 60                    ¦ ratelimit.policies.other.limit: '60' is not a limit
            ratelimit.policies.other.limt: 6/h                    ¦ did you mean ratelimit.policies.other.limit?
            ratelimit.headers: fancy                              ¦ ratelimit.headers
            ratelimit.costs: [{ paths: /v1/**, cost: 51 }]        ¦ the cost 51 can never fit
            search.limit: often                                   ¦ 'often' is not a limit
            mail.limit: often                                     ¦ Mailer.send()
            """)
    void anInvalidChangeIsLoggedAndNoneOfItApplies(String fault, String message, CapturedOutput log)
            throws IOException {
        List<Policy> before = app.limiter().policies();
        int logged = log.length();

        refresh(API.replace("5/h", "50/h") + fault);

        assertThat(log.toString().substring(logged)).contains("the rate limits stay as they were", message);
        assertThat(app.limiter().policies()).isEqualTo(before);
        assertThat(app.get("/v1/items", KEY).standing()).startsWith("5 4 ");
    }

    @Test
    void aSettingThatNeedsARestartSaysSoAndTheRestApplies(CapturedOutput log) throws IOException {
        app.get("/v1/items", KEY);

        refresh(API.replace("5/h", "50/h")
                + "ratelimit: { key-secret: hush-hush, api-key-header: X-Key, redis.shards: 2 }");

        assertThat(log)
                .contains(
                        "needs a restart to apply [ratelimit.api-key-header, ratelimit.key-secret, ratelimit.redis.*]")
                .doesNotContain("hush-hush");
        assertThat(app.get("/v1/items", KEY).standing()).startsWith("50 48 ");
    }

    @Test
    void requestsDuringRefreshesAreAnsweredAndChargedOnce() throws IOException {
        String roomy = API.replace("5/h", "100000/h");
        refresh(roomy);
        AtomicBoolean refreshing = new AtomicBoolean(true);
        CompletableFuture<List<Integer>> statuses = CompletableFuture.supplyAsync(
                () -> IntStream.range(0, 10_000)
                        .takeWhile(i -> refreshing.get())
                        .mapToObj(i -> app.get("/v1/items", KEY).status())
                        .toList(),
                work -> new Thread(work).start());
        try {
            for (int i = 0; i < 8; i++) {
                refresh(roomy + "ratelimit.policies.p%d: { limit: 100000/h, key: api-key, paths: /** }".formatted(i));
            }
        } finally {
            refreshing.set(false);
        }

        assertThat(statuses.join()).isNotEmpty().containsOnly(200);
        assertThat(used("api", "demo")).isEqualTo(statuses.join().size());
    }

    @Test
    void aRequestThatIsUnderWayMeetsTheLimitsThatGoWithItsCost() throws IOException {
        String priced = """
                ratelimit.policies.api: { limit: %d/h, key: api-key }
                ratelimit.policies.door: { limit: 1000/day, key: global, paths: /slow, count: requests }
                ratelimit.costs: [{ paths: /slow, cost: %d }]
                """;
        refresh(priced.formatted(100, 50));
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.setSoTimeout(10_000);
            // The policy's key is the body, so the request is under way, and not charged, until that arrives.
            client.getOutputStream()
                    .write("POST /slow HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\nConnection: close\r\n\r\n"
                            .getBytes(US_ASCII));
            Waits.eventually().until(() -> used("door", "") == 1);

            refresh(priced.formatted(10, 5));
            client.getOutputStream().write("ann".getBytes(US_ASCII));

            assertThat(new String(client.getInputStream().readAllBytes(), US_ASCII))
                    .startsWith("HTTP/1.1 200")
                    .contains("RateLimit-Limit: 100\r\n", "RateLimit-Remaining: 50\r\n");
        }
        assertThat(app.send("POST", "/slow", "bob").standing()).startsWith("10 5 ");
    }

    private void refresh(String yaml) throws IOException {
        Files.writeString(file, yaml);
        assertThat(app.send("POST", "/actuator/refresh", "", "Content-Type", "application/json")
                        .status())
                .isEqualTo(200);
    }

    @RestController
    static class Api {
        @GetMapping("/{version}/items")
        String items() {
            return "ok";
        }

        @PostMapping("/slow")
        @RateLimited(policy = "api", key = "#name")
        String slow(@RequestBody String name) {
            return "ok";
        }

        @GetMapping("/search")
        @RateLimited(limit = "${search.limit:1/h}")
        String search() {
            return "ok";
        }
    }

    public static class Mailer {
        @RateLimited(limit = "${mail.limit:1/h}")
        public void send() {}
    }
}

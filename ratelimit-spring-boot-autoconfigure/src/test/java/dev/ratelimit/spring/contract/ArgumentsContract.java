package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Keys and costs from a handler's arguments, and limited methods that a request calls. A stack adds no beans. */
public abstract class ArgumentsContract extends HttpContract {
    private static final String KEY = "X-API-Key";

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit:
                  retry-jitter: false
                  trusted-proxies: private
                  exempt.ips: 203.0.113.9
                  policies:
                    all:     { limit: 100/h, key: api-key, paths: /** }
                    account: { limit: 2/h, count: failures }
                    quota:   { limit: 10/h, key: api-key }
                    both:    { limit: 2/h, key: api-key, paths: /both }
                    tiers:   { limit: 1/h, plans.pro: 3/h }
                    export:  { limit: 1/h, key: api-key }
                """, Api.class, Exports.class).actuator());
    }

    @Test
    void aLoginIsKeyedByTheNameInItsBodyHoweverThatIsSpelt() {
        assertThat(Stream.of("right", "right", "right")
                        .map(password -> login("ann", password).status()))
                .containsOnly(200);
        awaitUsed("account", "ann", 0);
        assertThat(List.of(login("Ann", "x").status(), login(" ANN ", "y").status()))
                .containsOnly(401);
        awaitUsed("account", "ann", 2);

        Reply refused = login("ann", "right");

        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.body()).contains("\"rate_limited\"", "\"account\"");
        assertThat(refused.header("Retry-After")).isEqualTo("1800");
        assertThat(login("bob", "right").status()).isEqualTo(200);
        awaitUsed("all", "k", 6);
    }

    @Test
    void aMissingKeyIsLimitedByAddress() {
        assertThat(Stream.of("{}", "", "{\"username\":\" \"}")
                        .map(body -> post("/login", body).status()))
                .containsExactly(401, 401, 429);
        assertThat(used("account", Caller.anonymous("127.0.0.1"))).isEqualTo(2);
    }

    @Test
    void anArgumentsTextIsNeverEvaluated() {
        login("#{1+1}", "x");

        awaitUsed("account", "#{1+1}", 1);
        assertThat(used("account", "2")).isZero();
    }

    @Test
    void aBatchCostsItsSizeOnEveryPolicyOrNothing() {
        assertThat(post("/batch", "[1,2,3,4,5,6,7]").standing()).isEqualTo("10 3 2520");
        assertThat(post("/batch", "[1,2,3,4]").header("Retry-After")).isEqualTo("360");
        assertThat(post("/batch", "[1,2,3,4,5,6,7,8,9,10,11]").body()).contains("cost_exceeds_limit");

        assertThat(List.of(used("quota", "k"), used("all", "k"))).containsOnly(7L);
    }

    @Test
    void aBodyThatCannotBeBoundStillCostsOneOnThePathsPolicies() {
        assertThat(post("/batch", "[1,").body()).isEqualTo("caught");

        assertThat(List.of(used("all", "k"), used("quota", "k"))).containsExactly(1L, 0L);
    }

    @Test
    void aPathsPolicyCountsOneDecisionForEachBatch() {
        List<Double> before = List.of(decisions("allowed"), decisions("rejected"));

        for (String batch : List.of("[1,2,3]", "[1]", "[1,", "[" + "1,".repeat(99) + "1]")) {
            post("/batch", batch);
        }

        assertThat(decisions("allowed") - before.get(0)).isEqualTo(3);
        assertThat(decisions("rejected") - before.get(1)).isEqualTo(1);
    }

    @Test
    void anExpressionReplacesTheKeyOfAPolicyOnTheSamePath() {
        assertThat(app.statuses(3, "/both?shop=a", KEY, "k")).containsExactly(200, 200, 429);

        assertThat(List.of(used("both", "a"), used("both", "k"))).containsExactly(2L, 0L);
        assertThat(app.bean(RouteInspector.class).forPath("GET", "/both"))
                .extracting(RouteInspector.Applied::key)
                .containsExactly("#shop", "api-key");
    }

    @Test
    void anExpressionMayGiveACallerOnAPlan() {
        assertThat(app.statuses(4, "/tier?plan=pro")).containsExactly(200, 200, 200, 429);
    }

    @Test
    void aMethodThatARequestCallsTakesThatRequestsKeyAndRefusesIt() {
        assertThat(app.statuses(2, "/export", KEY, "a")).containsExactly(200, 429);
        assertThat(app.statuses(1, "/export", KEY, "b")).containsExactly(200);
        awaitUsed("all", "a", 1);
    }

    @Test
    void anExemptAddressMeetsNeitherKindOfLimit() {
        assertThat(app.statuses(2, "/export", KEY, "a", "X-Forwarded-For", "203.0.113.9"))
                .containsOnly(200);
        assertThat(app.statuses(3, "/both?shop=a", "X-Forwarded-For", "203.0.113.9"))
                .containsOnly(200);
    }

    private double decisions(String outcome) {
        return app.bean(MeterRegistry.class)
                .get("ratelimit.decisions")
                .tags("policy", "all", "outcome", outcome)
                .counter()
                .count();
    }

    private Reply login(String name, String password) {
        return post("/login", "{\"username\":\"" + name + "\",\"password\":\"" + password + "\"}");
    }

    private Reply post(String path, String json) {
        return app.send("POST", path, json, "Content-Type", "application/json", KEY, "k");
    }

    public record Login(String username, String password) {}

    public static class Exports {
        @RateLimited("export")
        public Mono<String> export() {
            return Mono.just("rows");
        }
    }

    @RestController
    public static class Api {
        private final Exports exports;

        Api(Exports exports) {
            this.exports = exports;
        }

        @PostMapping("/login")
        @RateLimited(policy = "account", key = "#login.username")
        ResponseEntity<Void> login(@RequestBody(required = false) Login login) {
            return ResponseEntity.status(login != null && "right".equals(login.password()) ? 200 : 401)
                    .build();
        }

        @PostMapping("/batch")
        @RateLimited(policy = "quota", costExpression = "#items.size()")
        Mono<Integer> batch(@RequestBody List<Integer> items) {
            return Mono.just(items.size());
        }

        @GetMapping("/both")
        @RateLimited(policy = "both", key = "#shop")
        void both(@RequestParam(required = false) String unused, @RequestParam String shop) {}

        @GetMapping("/tier")
        @RateLimited(policy = "tiers", key = "#plan == null ? null : T(dev.ratelimit.Caller).of('c', #plan)")
        void tier(@RequestParam String plan) {}

        @GetMapping("/export")
        Mono<String> export() {
            return exports.export();
        }

        @ExceptionHandler
        ResponseEntity<String> catchAll(Exception thrown) {
            return ResponseEntity.internalServerError().body("caught");
        }
    }
}

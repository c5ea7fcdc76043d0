package dev.ratelimit.spring.contract;

import static dev.ratelimit.spring.testing.Tokens.bearer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Tenants and plans from tokens, and refunds by status. A stack adds a JWT decoder for {@code Tokens.KEY}. */
public abstract class TenantsContract extends HttpContract {
    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit.policies:
                  quota:
                    key: claim:tenant
                    plan-from: claim:billing.plan
                    paths: /v1/**
                    limit: [3/min, 5/month]
                    plans: { enterprise: 900/min, pro: 50/min, anonymous: 1/min }
                    refund-on: [5xx, 304]
                  seats: { key: "claim:https://example.com/org.id+user", paths: /seats/**, limit: 2/min }
                  by-scope: { key: "claim:tenant", paths: /scoped/**, limit: 2/min, plans: { SCOPE_gold: 7/min } }
                  misses: { key: user, paths: /lookup/**, limit: 2/min, count: failures, refund-on: 404 }
                """, Api.class).security());
    }

    @Test
    void aTenantsUsersShareItsBudgetAndOtherTenantsDoNot() {
        assertThat(app.statuses(2, "/v1/200", bearer("ann", Map.of("tenant", "acme"))))
                .containsExactly(200, 200);
        assertThat(app.statuses(2, "/v1/200", bearer("bob", Map.of("tenant", List.of("acme")))))
                .containsExactly(200, 429);
        assertThat(app.get("/v1/200", bearer("ann", Map.of("tenant", 42))).remaining())
                .isEqualTo("2");
        assertThat(used("quota", "42")).isOne();
    }

    @Test
    void thePlanComesFromANestedClaimAndOfSeveralThePolicysFirstWins() {
        assertThat(limitOn("PRO")).isEqualTo("50");
        assertThat(limitOn(List.of("beta", "pro", "enterprise"))).isEqualTo("900");
        assertThat(limitOn("unheard-of")).isEqualTo("3");
        assertThat(limitOn(Map.of("pro", true))).isEqualTo("3");
    }

    @Test
    void withoutPlanFromThePlanComesFromRoles() {
        assertThat(app.get("/scoped/200", bearer("ann", Map.of("tenant", "acme", "scope", "gold")))
                        .remaining())
                .isEqualTo("6");
    }

    @Test
    void aTokenWithoutOneTenantIsAnonymousWhateverItsPlan() {
        Map<String, String> pro = Map.of("plan", "pro");

        assertThat(app.get("/v1/200", bearer("ann", Map.of("billing", pro))).standing())
                .startsWith("1 0 ");
        assertThat(app.get("/v1/200", bearer("bob", Map.of("tenant", List.of("a", "b"), "billing", pro)))
                        .status())
                .isEqualTo(429);
    }

    @Test
    void aTokenWithAWrongSignatureSpendsNothingOfTheTenantThatItNames() {
        String[] header = bearer("ann", Map.of("tenant", "acme"));

        assertThat(app.get("/v1/200", header[0], header[1].replaceAll("[^.]+$", "AAAA"))
                        .status())
                .isEqualTo(401);
        assertThat(used("quota", "acme")).isZero();
    }

    @Test
    void aClaimNamedByAUrlJoinsWithTheUser() {
        Map<String, ?> claims = Map.of("https://example.com/org", Map.of("id", "acme"));

        assertThat(app.statuses(3, "/seats/200", bearer("ann", claims))).containsExactly(200, 200, 429);
        assertThat(app.get("/seats/200", bearer("bob", claims)).status()).isEqualTo(200);
        assertThat(used("seats", "acme+bob")).isOne();
    }

    @Test
    void theListedStatusesAndUncaughtExceptionsAreRefunded() {
        String[] acme = bearer("ann", Map.of("tenant", "acme"));
        assertThat(app.get("/v1/404", acme).status()).isEqualTo(404);

        for (String outcome : List.of("503", "304", "crash", "500")) {
            assertThat(app.get("/v1/" + outcome, acme).status())
                    .isEqualTo(outcome.equals("crash") ? 500 : Integer.parseInt(outcome));
            awaitUsed("quota", "acme", 1);
        }
        assertThat(app.statuses(3, "/v1/200", acme)).containsExactly(200, 200, 429);
    }

    @Test
    void aListedStatusIsNoFailure() {
        String[] ann = bearer("ann", Map.of());

        assertThat(app.statuses(4, "/lookup/404", ann)).containsOnly(404);
        assertThat(app.statuses(3, "/lookup/400", ann)).containsExactly(400, 400, 429);
    }

    @Test
    void aRefusalTellsAUsedUpMonthFromABurst() {
        String[] acme = bearer("ann", Map.of("tenant", "acme"));
        app.statuses(3, "/v1/200", acme);
        assertThat(app.get("/v1/200", acme).body()).endsWith("\"policy\":\"quota\",\"limit\":\"3/min\"}}");

        app.clock().advance(Duration.ofMinutes(1));
        app.statuses(2, "/v1/200", acme);
        assertThat(app.get("/v1/200", acme).body()).endsWith("\"limit\":\"5/month\"}}");
    }

    private String limitOn(Object plan) {
        app.limiter().resetAll();
        return app.get("/v1/200", bearer("ann", Map.of("tenant", "acme", "billing", Map.of("plan", plan))))
                .header("RateLimit-Limit");
    }

    @RestController
    static class Api {
        @GetMapping("/{area}/{outcome}")
        ResponseEntity<Void> answer(@PathVariable String outcome) {
            if (outcome.equals("crash")) {
                throw new IllegalStateException("the database is gone");
            }
            return ResponseEntity.status(Integer.parseInt(outcome)).build();
        }
    }
}

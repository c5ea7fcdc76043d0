package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What support does to one customer, one tenant or one plan, and what it is told. */
class OverridesEndpointTest {
    private static final String ENDPOINT = "/actuator/ratelimit/";

    private static WebApp app;

    @RestController
    static class Api {
        @GetMapping({"/keyed", "/seats", "/mine"})
        String plain() {
            return "ok";
        }

        @Bean
        UserDetailsService everyoneIsOnPro() {
            return name -> User.withUsername(name)
                    .password("{noop}secret")
                    .roles("PRO")
                    .build();
        }
    }

    @BeforeAll
    static void start() {
        app = WebApp.with("""
                ratelimit:
                  trusted-proxies: none
                  policies:
                    keyed: { limit: [2/min, 5/month], key: api-key, paths: /keyed }
                    seats: { limit: 1/min, key: "header:X-Tenant+user", paths: /seats }
                    mine:  { limit: [1/min, 20/day], key: user, paths: /mine, plans: { pro: [2/min, 90/day] } }
                management.endpoints.web.exposure.include: ratelimit
                management.endpoint.ratelimit.access: unrestricted
                """, Api.class, ShowCallersTest.OpenToAll.class)
                .security()
                .actuator()
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forgetEarlierTests() {
        app.clock().advance(Duration.ofDays(40));
        app.limiter().overrides().list().forEach(it -> app.limiter().overrides().remove(it.id()));
    }

    @Test
    void raisingARateKeepsTheQuotaAndSaysSo() {
        Reply made = override("{'policy':'keyed','apiKey':'sk_1','limit':'300/min','duration':'1d','reason':'launch'}");

        assertThat(fields(made, "$"))
                .containsEntry("given", List.of("300/min"))
                .containsEntry("limit", List.of("300/min", "5/month"))
                .containsEntry("reason", "launch")
                .containsEntry("operator", "ann")
                .containsEntry("at", app.clock().instant().toString())
                .isEqualTo(fields(list("ann"), "$.overrides[0]"));
        assertThat(made.body()).doesNotContain("sk_1");
        assertThat(app.statuses(6, "/keyed", "X-API-Key", "sk_1")).containsExactly(200, 200, 200, 200, 200, 429);
    }

    @Test
    void aCallersResultIsShownForEachPlan() {
        Reply made = override("{'policy':'mine','user':'bo','plan':'pro','limit':'9/min'}");

        assertThat(fields(made, "$"))
                .containsEntry("limit", List.of("9/min", "90/day"))
                .containsEntry("plans", Map.of("pro", List.of("9/min", "90/day")));
        assertThat(fields(list("ann"), "$.overrides[0]")).containsEntry("limit", List.of("9/min", "20/day"));
    }

    @Test
    void aPlanIsOverriddenAndTheOverrideRemovedByItsId() {
        Reply made = override("{'policy':'mine','plan':'PRO','limit':'3/min'}");

        assertThat(fields(made, "$")).containsEntry("plan", "pro").containsEntry("limit", List.of("3/min", "90/day"));
        assertThat(fields(app.get("/actuator/ratelimit"), "$.policies.mine.plans"))
                .containsEntry("pro", List.of("3/min", "90/day"));
        assertThat(app.statuses(4, "/mine", signedIn("bo"))).containsExactly(200, 200, 200, 429);
        assertThat(app.statuses(2, "/mine")).containsExactly(200, 429);

        post("ann", "remove-override", "{'id':'" + fields(made, "$").get("id") + "'}");
        assertThat(app.statuses(3, "/mine", signedIn("cy"))).containsExactly(200, 200, 429);
    }

    @Test
    void aBlockedCallerGetsA429WithNoTimeToRetryAt() {
        assertThat(fields(override("{'policy':'mine','user':'bo','limit':'Blocked'}"), "$"))
                .containsEntry("limit", List.of("blocked"));

        Reply refusal = app.get("/mine", signedIn("bo"));

        assertThat(refusal.status()).isEqualTo(429);
        assertThat(fields(refusal, "$.error")).containsEntry("code", "blocked");
        assertThat(refusal.header("Retry-After")).isNull();
        assertThat(fields(post("ann", "usage", "{'policy':'mine','user':'bo'}"), "$.budgets[0]"))
                .containsEntry("refusal", "blocked");
        assertThat(app.get("/mine", signedIn("cy")).status()).isEqualTo(200);
    }

    @Test
    void aTenantsUsersAreRaisedTogetherAndTheTenantAloneIsNoCaller() {
        Reply mistake = override("{'policy':'seats','caller':'acme','limit':'3/min'}");
        assertThat(mistake.status()).isEqualTo(400);
        assertThat(mistake.body()).contains("acme+*");

        assertThat(fields(override("{'policy':'seats','caller':'acme+*','limit':'3/min'}"), "$"))
                .containsEntry("wildcards", "_+*");

        assertThat(seats("acme", "bo")).containsExactly(200, 200, 200, 429);
        assertThat(seats("acme", "cy")).containsExactly(200, 200, 200, 429);
        assertThat(seats("other", "bo")).containsExactly(200, 429, 429, 429);
    }

    @Test
    void theFingerprintOfAUserNamedStarStandsForThatUserAlone() {
        seats("acme", "*");
        String fingerprint = app.limiter().fingerprint("seats", Caller.of("acme+*"));

        override("{'policy':'seats','fingerprint':'" + fingerprint + "','limit':'blocked'}");

        assertThat(app.limiter().overrides().list()).hasSize(1);
        assertThat(seats("acme", "bo")).startsWith(200);
    }

    @Test
    void namesAreListedOnlyToThoseWhoMaySeeThemAndKeysNever() {
        String key = "sk_live_0123456789abcdef";
        override("{'policy':'mine','user':'bo','limit':'9/min'}");
        override("{'policy':'keyed','address':'203.0.113.9','limit':'blocked'}");
        post(key, "override", "{'policy':'mine','user':'" + key + "','limit':'9/min'}");

        assertThat(list("ann").body())
                .contains("\"caller\":\"bo\"", "\"address\":\"203.0.113.9\"", "\"operator\":\"fingerprint ")
                .doesNotContain(key);
        assertThat(app.get(ENDPOINT + "overrides").body()).doesNotContain("\"bo\"", "203.0.113.9", key);
    }

    @Test
    void anOverrideThatHasNoEffectIsMarked() {
        RateLimiter earlier = RateLimiter.builder(app.bean(Store.class))
                .keySecret("the earlier secret")
                .policy(Policy.of("mine", "1/min"))
                .policy(Policy.of("retired", "1/min"))
                .build();
        earlier.overrides().on("mine").caller(Caller.of("bo")).callerName("bo").block();
        earlier.overrides().on("retired").block();

        assertThat(JsonPath.<List<String>>read(list("ann").body(), "$.overrides[*].ignored"))
                .containsExactly(
                        "it was made under another key-secret, so it matches no caller", "there is no such policy");
        assertThat(app.get("/mine", signedIn("bo")).status()).isEqualTo(200);
    }

    private static List<Integer> seats(String tenant, String user) {
        return app.statuses(4, "/seats", "X-Tenant", tenant, "Authorization", WebApp.basic(user, "secret"));
    }

    private static String[] signedIn(String user) {
        return new String[] {"Authorization", WebApp.basic(user, "secret")};
    }

    private static Reply list(String operator) {
        return app.get(ENDPOINT + "overrides", signedIn(operator));
    }

    private static Reply override(String body) {
        return post("ann", "override", body);
    }

    private static Reply post(String operator, String action, String body) {
        return app.send(
                "POST",
                ENDPOINT + action,
                body.replace('\'', '"'),
                "Content-Type",
                "application/json",
                "Authorization",
                WebApp.basic(operator, "secret"));
    }

    private static Map<String, Object> fields(Reply reply, String path) {
        return JsonPath.read(reply.body(), path);
    }
}

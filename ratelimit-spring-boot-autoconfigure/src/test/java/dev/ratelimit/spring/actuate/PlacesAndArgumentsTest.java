package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Waits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** What the endpoint and OpenAPI say of concurrency limits, and of keys and costs from arguments. */
class PlacesAndArgumentsTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                        management.endpoints.web.exposure.include: ratelimit
                        management.endpoint.ratelimit: { access: unrestricted, show-callers: always }
                        ratelimit.policies:
                          work: { limit: [60/h, 3 concurrent], key: api-key, paths: /work, plans.anonymous: 1 concurrent }
                          cards: { limit: 5/h }
                          account: { limit: 1/h, count: bad-credentials, ban: 1h }
                        """, Api.class).actuator().openApi();
    }

    @Test
    void usageShowsTheFreePlacesOfAPlanAndAnOverrideChangesThem() {
        CompletableFuture<Reply> running = app.sendAsync("GET", "/work", "");
        String anonymous = "{\"policy\":\"work\",\"address\":\"127.0.0.1\"}";
        Waits.eventually().until(() -> post("usage", anonymous).contains("too_many_concurrent"));
        assertThat(app.get("/work").standing()).isEqualTo("1 0 1");

        post("override", "{\"policy\":\"work\",\"plan\":\"anonymous\",\"limit\":\"5 concurrent\"}");

        assertThat(JsonPath.<List<Integer>>read(post("usage", anonymous), "$.budgets[*].remaining"))
                .containsExactly(4);
        app.bean(Api.class).work().complete("done");
        assertThat(running.join().status()).isEqualTo(200);
    }

    @Test
    void anArgumentIsLookedUpAsTheCallerAndNeverShown() {
        assertThat(app.statuses(2, "/pay?card=4111&items=3")).containsExactly(200, 429);

        assertThat(post("usage", "{\"policy\":\"cards\",\"caller\":\"4111\"}")).contains("\"remaining\":2");
        assertThat(app.get("/actuator/ratelimit").body())
                .contains("\"refusals\":1")
                .doesNotContain("\"4111\"");
        assertThat(post("explain", "{\"path\":\"/pay\",\"caller\":\"4111\"}")).contains("#card", "#items");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/login?name=Ann", "/exact-login?name=Ann"})
    void anAccountIsFoundAsItsOwnerTypesIt(String login) {
        String ann = "{\"policy\":\"account\",\"caller\":\"Ann\"}";
        assertThat(app.statuses(2, login)).containsExactly(401, 429);

        assertThat(post("usage", ann)).contains("\"allowed\":false");
        post("reset", ann);

        assertThat(app.get(login).status()).isEqualTo(401);
    }

    @Test
    void openApiDescribesBoth() {
        assertThat(app.get("/v3/api-docs").body())
                .contains(
                        "3 concurrent and 60/h per API key.",
                        "A request is concurrent until its response ends.",
                        "too_many_concurrent",
                        "5/h per caller that the request names. The cost depends on the request.");
    }

    private String post(String operation, String json) {
        Reply reply = app.send("POST", "/actuator/ratelimit/" + operation, json, "Content-Type", "application/json");
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        return reply.body();
    }

    @RestController
    static class Api {
        private final CompletableFuture<String> work = new CompletableFuture<>();

        @GetMapping("/work")
        CompletableFuture<String> work() {
            return work;
        }

        @GetMapping("/login")
        @RateLimited(policy = "account", key = "#name")
        ResponseEntity<Void> logIn(@RequestParam String name) {
            return ResponseEntity.status(401).build();
        }

        @GetMapping("/exact-login")
        @RateLimited(policy = "account", key = "#name == null ? null : T(dev.ratelimit.Caller).of(#name)")
        ResponseEntity<Void> logInWithCase(@RequestParam String name) {
            return logIn(name);
        }

        @GetMapping("/pay")
        @RateLimited(policy = "cards", key = "#card", costExpression = "#items")
        void pay(@RequestParam String card, @RequestParam int items) {}
    }
}

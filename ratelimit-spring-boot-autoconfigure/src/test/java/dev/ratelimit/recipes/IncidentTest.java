package dev.ratelimit.recipes;

import static dev.ratelimit.testing.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Two instances on Redis's own clock. The operator's requests are those in incident.http. */
@ExtendWith(OutputCaptureExtension.class)
class IncidentTest {
    private static final Pattern REQUEST = Pattern.compile("### (.+)\n(\\w+) (\\S+)([^#]*)");

    private final List<String> stepsTaken = new ArrayList<>();
    private WebApp a;
    private WebApp b;

    @BeforeEach
    void startTwoInstances() {
        a = instance();
        b = instance();
    }

    @AfterEach
    void stopThem() {
        a.close();
        b.close();
    }

    @Test
    void fromShadowToEnforcementAndBack(CapturedOutput log) {
        onlyOperatorsGetInAndOnlyJsonNeedsNoToken();
        shadowShowsWhoWouldBeRefused();
        enforcingBansThemOnBothInstances();
        eitherInstanceTellsWhy();
        aRaisedLimitKeepsUsageAndBans();
        aResetLiftsTheBan();
        overridesOutliveARestart();
        theRaiseLapses();

        step(b, "Go back to shadow");
        onBoth(instance -> assertThat(policy(instance)).containsEntry("mode", "shadow"));
        assertThat(exports(4, "acme")).isEqualTo(4);

        assertThat(log.getAll()).contains("exports:mode = ENFORCE", "exports:limit = [20/h] until");
        assertThat(stepsTaken).containsAll(steps().map(step -> step.group(1)).toList());
    }

    private void onlyOperatorsGetInAndOnlyJsonNeedsNoToken() {
        String override = "/actuator/ratelimit/override";
        String off = "{\"policy\": \"exports\", \"mode\": \"off\"}";
        assertThat(a.get("/actuator/ratelimit/dashboard").status()).isEqualTo(401);
        assertThat(a.send("POST", override, off, SignIn.as("acme")).status()).isEqualTo(403);
        assertThat(a.form(override, off, Arrays.copyOf(SignIn.as("operator"), 2))
                        .status())
                .isEqualTo(403);
        assertThat(a.limiter().overrides().list()).isEmpty();
    }

    private void shadowShowsWhoWouldBeRefused() {
        assertThat(exports(16, "acme")).isEqualTo(16);
        assertThat(exports(8, "globex")).isEqualTo(8);
        assertThat(b.get("/exports/all", SignIn.as("initech")).remaining()).isNull();

        onBoth(instance -> assertThat(Recipes.json(
                        step(instance, "See who would be refused"),
                        "$.mostRefused[*]['caller','refusals']",
                        Object.class))
                .isEqualTo(List.of(Map.of("caller", "acme", "refusals", 3))));
        onBoth(instance -> assertThat(Recipes.json(
                        step(instance, "See who would be refused"),
                        "$.fleet.policies.exports.shadowRejected",
                        Integer.class))
                .isEqualTo(6));
        assertThat(Recipes.json(step(b, "See who would be refused"), "$.policies.exports.peakUsage", Object.class))
                .isEqualTo(Map.of("0%", 3, "10%", 3, "25%", 2, "50%", 2, "75%", 2, "90%", 1, "100%", 1, "over", 1));
    }

    private void enforcingBansThemOnBothInstances() {
        step(a, "Enforce");
        onBoth(instance -> assertThat(policy(instance)).containsEntry("mode", "enforce"));

        assertThat(a.get("/exports/all", SignIn.as("acme")).standing()).isEqualTo("10 0 3600");
        assertThat(Recipes.json(step(b, "Look at one customer"), "$.budgets[0].banned", Boolean.class))
                .isTrue();
        assertThat(b.get("/exports/all", SignIn.as("globex")).remaining()).isEqualTo("1");
    }

    private void eitherInstanceTellsWhy() {
        onBoth(instance -> {
            String found = step(instance, "Find out why a customer was refused").body();
            assertThat(JsonPath.<List<Object>>read(
                            found, "$.refusals[?(@.shadow == false)]['policy','limit','route','count']"))
                    .containsExactly(
                            Map.of("policy", "exports", "limit", "10/h", "route", "GET /exports/all", "count", 1));
            assertThat(JsonPath.<Double>read(found, "$.sum($.refusals[*].count)"))
                    .isEqualTo(6 + 1);
        });
    }

    private void aRaisedLimitKeepsUsageAndBans() {
        Instant asked = Instant.now().minusMillis(1);
        Reply raised = step(b, "Raise the limit for an hour");
        assertThat(Instant.parse(Recipes.json(raised, "$.expires", String.class))
                        .minusSeconds(3600))
                .isBetween(asked, Instant.now());
        onBoth(instance -> assertThat(policy(instance)).containsEntry("limit", List.of("20/h")));

        assertThat(exports(12, "globex")).isEqualTo(11);
        assertThat(exports(2, "acme")).isZero();
    }

    private void aResetLiftsTheBan() {
        step(a, "Unblock that customer");

        eventually().until(() -> b.get("/exports/all", SignIn.as("acme")).status() == 200);
        assertThat(exports(20, "acme")).isEqualTo(19);
    }

    private void overridesOutliveARestart() {
        b.close();
        b = instance();

        assertThat(b.get("/exports/all", SignIn.as("hooli")).standing()).startsWith("20 19 ");
        assertThat(Recipes.json(step(b, "List the overrides"), "$.overrides[*].id", String[].class))
                .containsExactlyInAnyOrder("exports:mode", "exports:limit");
    }

    private void theRaiseLapses() {
        String cutShort = "{\"policy\": \"exports\", \"limit\": \"20/h\", \"duration\": \"100ms\"}";
        assertThat(a.send("POST", "/actuator/ratelimit/override", cutShort, SignIn.as("operator"))
                        .status())
                .isEqualTo(200);

        onBoth(instance -> assertThat(policy(instance)).containsEntry("limit", List.of("10/h")));
    }

    /** Sends the requests to each instance in turn, and counts those admitted. */
    private int exports(int requests, String user) {
        return Recipes.admitted(requests, i -> (i % 2 == 0 ? a : b).get("/exports/all", SignIn.as(user)));
    }

    private void onBoth(Consumer<WebApp> check) {
        eventually().untilAsserted(() -> List.of(a, b).forEach(check));
    }

    private static Map<String, Object> policy(WebApp instance) {
        return JsonPath.read(
                instance.get("/actuator/ratelimit", SignIn.as("operator")).body(), "$.policies.exports");
    }

    private Reply step(WebApp instance, String title) {
        MatchResult request =
                steps().filter(step -> step.group(1).equals(title)).findFirst().orElseThrow();
        Reply reply = instance.send(
                request.group(2), request.group(3), request.group(4).strip(), SignIn.as("operator"));
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        stepsTaken.add(title);
        return reply;
    }

    private static Stream<MatchResult> steps() {
        return REQUEST.matcher(Recipes.read(Recipes.FILES.resolve("incident.http")))
                .results();
    }

    private static WebApp instance() {
        return Recipes.application("incident", "", SignIn.class, Operators.class, Exports.class)
                .security()
                .actuator()
                .realTime()
                .start();
    }

    @RestController
    static class Exports {
        @GetMapping("/exports/all")
        String export() {
            return "rows";
        }
    }
}

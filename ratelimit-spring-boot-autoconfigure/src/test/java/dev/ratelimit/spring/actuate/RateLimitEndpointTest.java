package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@ExtendWith(OutputCaptureExtension.class)
class RateLimitEndpointTest {
    private static final String ENDPOINT = "/actuator/ratelimit";
    private static final String KEY = "sk_live_SECRET";
    private static final String[] WITH_KEY = {"X-API-Key", KEY};

    private static WebApp app;

    @RestController
    static class Api {
        @GetMapping({"/v1/items/{id}", "/login", "/trial", "/tenant", "/team", "/fresh"})
        String plain() {
            return "ok";
        }

        @GetMapping("/v1/search")
        @RateLimited(cost = 10)
        String search() {
            return "ok";
        }

        @GetMapping("/report")
        @RateLimited("reports")
        String report() {
            return "ok";
        }

        @GetMapping("/unvisited")
        @RateLimited(limit = "5/min")
        String unvisited() {
            return "ok";
        }

        @Bean
        FilterRegistrationBean<Filter> signInByHeader() {
            FilterRegistrationBean<Filter> filter =
                    new FilterRegistrationBean<>((request, response, chain) -> chain.doFilter(
                            new HttpServletRequestWrapper((HttpServletRequest) request) {
                                @Override
                                public Principal getUserPrincipal() {
                                    String user = getHeader("X-User");
                                    return user == null ? null : () -> user;
                                }
                            },
                            response));
            filter.setOrder(0);
            return filter;
        }
    }

    @BeforeAll
    static void start() {
        app = WebApp.with("""
                ratelimit:
                  trusted-proxies: none
                  exempt.users: robot
                  policies:
                    per-key:  { limit: 60/min, key: api-key, paths: /v1/** }
                    per-ip:   { limit: 6000/min, key: ip, paths: /v1/**, count: requests }
                    global:   { limit: 20000/s, key: global, paths: /v1/** }
                    login:    { limit: 1/min, key: ip, paths: /login, ban: 10m }
                    trial:    { limit: 1/min, key: ip, paths: /trial, mode: shadow }
                    tenant:   { limit: 1/min, key: "user+header:X-Token", paths: /tenant }
                    fresh:    { limit: 6/min, key: api-key, paths: /fresh }
                    reports:  { limit: 1/min, plans: { pro: 50/min } }
                    team:     { limit: 1/min, key: "header:X-Team", paths: /team }
                    payments: { limit: 1/min }
                management.endpoints.web.exposure.include: ratelimit
                management.endpoint.ratelimit.show-callers: always
                management.endpoint.ratelimit.access: unrestricted
                spring.jackson.property-naming-strategy: SNAKE_CASE
                """, Api.class).actuator().start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forgetEarlierTests() {
        app.clock().advance(Duration.ofHours(1));
        app.limiter()
                .overrides()
                .list()
                .forEach(override -> app.limiter().overrides().remove(override.id()));
    }

    @Test
    void reportsTheRateByPolicyByRouteAndOverall() {
        app.statuses(10, "/fresh", WITH_KEY);
        app.statuses(10, "/v1/items/7", WITH_KEY);

        Reply summary = app.get(ENDPOINT);
        assertThat(object(summary, "$.store"))
                .containsAllEntriesOf(Map.of("type", "memory", "state", "up", "instances", 1));
        assertThat(object(summary, "$.policies.fresh"))
                .containsAllEntriesOf(Map.of(
                        "limit",
                        List.of("6/min"),
                        "algorithm",
                        "token-bucket",
                        "key",
                        "api-key",
                        "mode",
                        "enforce",
                        "allowed",
                        6,
                        "rejected",
                        4,
                        "rejectionRate",
                        Map.of("1m", 0.4, "5m", 0.4, "15m", 0.4)));
        assertThat(value(summary, "$.requests.rejectionRate.1m")).isEqualTo(0.2);
        assertThat(value(summary, "$.routes['GET /fresh'].rejectionRate.1m")).isEqualTo(0.4);
        assertThat(value(summary, "$.routes['GET /v1/items/{id}'].rejectionRate.1m"))
                .isEqualTo(0.0);
        assertThat(value(summary, "$.scope")).isEqualTo("this instance");

        app.clock().advance(Duration.ofMinutes(2));
        assertThat(value(app.get(ENDPOINT), "$.policies.fresh.rejectionRate"))
                .isEqualTo(Map.of("1m", 0.0, "5m", 0.4, "15m", 0.4));
    }

    @Test
    void thePeakUsageOfCallersIsInTheSummaryAndAMeter() {
        app.statuses(1, "/v1/items/1", "X-API-Key", "light");
        app.statuses(3, "/v1/search", "X-API-Key", "half");
        app.limiter().tryAcquire("per-key", "close", 54);
        app.limiter().tryAcquire("per-key", "full", 60);
        app.statuses(7, "/v1/search", "X-API-Key", "greedy");
        app.clock().advance(Duration.ofMinutes(40));
        app.limiter().tryAcquire("per-key", "close");

        assertThat(object(app.get(ENDPOINT), "$.policies['per-key'].peakUsage"))
                .isEqualTo(Map.of("0%", 5, "10%", 4, "25%", 4, "50%", 4, "75%", 3, "90%", 3, "100%", 2, "over", 1));
        assertThat(app.bean(MeterRegistry.class)
                        .get("ratelimit.callers")
                        .tags("policy", "per-key", "reached", "90%")
                        .gauge()
                        .value())
                .isEqualTo(3);

        app.clock().advance(Duration.ofMinutes(20));
        assertThat(object(app.get(ENDPOINT), "$.policies['per-key'].peakUsage"))
                .containsEntry("0%", 1)
                .containsEntry("10%", 0);
    }

    @Test
    void aSearchOfRefusalsSaysWhatItLacks() {
        assertThat(post("refusals", "{}").body()).contains("Give a 'policy'");
        assertThat(post("refusals", "{'policy':'nope'}").status()).isEqualTo(400);
        assertThat(post("refusals", "{'plan':'pro'}").body()).contains("name no caller");
        assertThat(post("refusals", "{'policy':'team','before':'noon'}").body()).contains("'noon' is not a time");
        assertThat(post("refusals", "{'fingerprint':'x','user':'ada'}").body()).contains("Give 'fingerprint' alone");
    }

    @Test
    void theMetersCountEachRequestOnceAndEachPolicysOwnVerdict() {
        double requests = count("ratelimit.requests", "outcome", "allowed");
        double refused = count("ratelimit.requests", "outcome", "rejected");
        double shadowed = count("ratelimit.requests", "outcome", "shadow_rejected");
        double byKey = count("ratelimit.decisions", "policy", "per-key", "outcome", "rejected");
        double byAddress = count("ratelimit.decisions", "policy", "per-ip", "outcome", "allowed");

        app.statuses(8, "/v1/search", WITH_KEY);
        app.statuses(2, "/trial");

        assertThat(count("ratelimit.requests", "outcome", "allowed")).isEqualTo(requests + 7);
        assertThat(count("ratelimit.requests", "outcome", "rejected")).isEqualTo(refused + 2);
        assertThat(count("ratelimit.requests", "outcome", "shadow_rejected")).isEqualTo(shadowed + 1);
        assertThat(count("ratelimit.decisions", "policy", "per-key", "outcome", "rejected"))
                .isEqualTo(byKey + 2);
        assertThat(count("ratelimit.decisions", "policy", "per-ip", "outcome", "allowed"))
                .isEqualTo(byAddress + 8);
    }

    @Test
    void allMetersExistFromTheStartWhateverTheCallersAndUrls() {
        List<Meter.Id> before = ourMeters();
        for (int i = 0; i < 50; i++) {
            app.get("/v1/items/" + i, "X-API-Key", "key" + i);
            app.get("/v1/missing" + i, "X-API-Key", "key" + i);
        }

        assertThat(ourMeters()).hasSameElementsAs(before).hasSize(4 + (4 + 8) * 11 + 6);
        assertThat(count("ratelimit.decisions", "policy", "GET /unvisited", "outcome", "delayed"))
                .isZero();
        assertThat(app.get(ENDPOINT).body()).doesNotContain("missing", "items/1");
    }

    @Test
    void namesUsersAndAddressesAndNoOtherId() {
        app.statuses(6 + 7, "/v1/search", WITH_KEY);
        app.statuses(1 + 6, "/report", "X-User", "ada");
        app.statuses(1 + 5, "/login");
        app.statuses(1 + 4, "/report");
        app.statuses(1 + 3, "/tenant", "X-Token", KEY);
        app.statuses(1 + 2, "/trial");
        app.limiter().tryAcquire("payments", "4111111111111111");
        app.limiter().tryAcquire("payments", "4111111111111111");

        Reply summary = app.get(ENDPOINT);
        assertThat(JsonPath.<List<Map<String, Object>>>read(summary.body(), "$.mostRefused"))
                .extracting(it -> it.get("policy") + " " + it.getOrDefault("caller", it.get("address")) + " "
                        + it.get("refusals"))
                .containsExactly(
                        "per-key null 7",
                        "reports ada 6",
                        "login 127.0.0.1 5",
                        "reports 127.0.0.1 4",
                        "tenant null 3",
                        "trial 127.0.0.1 2",
                        "payments null 1");
        assertThat(summary.body() + app.get(ENDPOINT + "/live").body()).doesNotContain(KEY, "411111");
    }

    @Test
    void aUserWhoseNameCouldBeAnApiKeyIsNotNamed() {
        app.statuses(3, "/report", "X-User", "augusta.ada.lovelace@example.org");
        app.statuses(2, "/report", "X-User", "sk_9f8e7d6c5b4a39281706");

        Reply summary = app.get(ENDPOINT);
        assertThat(value(summary, "$.mostRefused[*].refusals")).isEqualTo(List.of(2, 1));
        assertThat(value(summary, "$.mostRefused[*].caller")).isEqualTo(List.of("augusta.ada.lovelace@example.org"));
    }

    @Test
    void looksUpAndResetsACallerByFingerprint(CapturedOutput log) {
        app.statuses(7, "/v1/search", WITH_KEY);
        String body =
                "{'policy':'perKey','fingerprint':'" + value(app.get(ENDPOINT), "$.mostRefused[0].fingerprint") + "'}";

        Reply usage = post("usage", body);
        assertThat(value(usage, "$.allowed")).isEqualTo(false);
        assertThat(object(usage, "$.budgets[0]"))
                .containsAllEntriesOf(Map.of(
                        "limit",
                        "60/min",
                        "remaining",
                        0,
                        "resetSeconds",
                        60,
                        "retrySeconds",
                        1,
                        "refusal",
                        "rate_limited"));

        Reply reset = post("reset", body);
        assertThat(app.get("/v1/search", WITH_KEY).remaining()).isEqualTo("50");
        assertThat(log.getAll()).contains("Rate limit reset: perkey:");
        assertThat(usage.body() + reset.body() + log.getAll()).doesNotContain(KEY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /v1/items/1 | {'policy':'per-key','apiKey':'k'}         | 59
            /v1/items/1 | {'policy':'per-key','caller':'k'}         | 59
            /v1/items/1 | {'policy':'per-key','address':'127.0.0.1'} | 60
            /v1/items/1 | {'policy':'per-ip','address':'127.0.0.1'} | 5999
            /v1/items/1 | {'policy':'per-ip','caller':'127.0.0.1'}  | 5999
            /v1/items/1 | {'policy':'global'}                       | 19999
            /report     | {'policy':'reports','user':'ada'}         | 0
            /report     | {'policy':'reports','user':'ada','plan':'pro'} | 49
            /tenant     | {'policy':'tenant','caller':'ada+t'}      | 0
            """)
    void aLookUpFindsTheRequestsBudgetAndChargesNothing(String path, String body, int remaining) {
        app.get(path, "X-API-Key", "k", "X-User", "ada", "X-Token", "t");

        assertThat(value(post("usage", body), "$.budgets[0].remaining")).isEqualTo(remaining);
        assertThat(value(post("usage", body), "$.budgets[0].remaining")).isEqualTo(remaining);
    }

    @Test
    void aLookUpSaysWhichPlanItAssumed() {
        app.statuses(2, "/report", "X-User", "ada");
        String seen = "'fingerprint':'" + value(app.get(ENDPOINT), "$.mostRefused[0].fingerprint") + "'";

        for (String guess : List.of("'user':'ada'", "'caller':'ada'", "'caller':'ada','plan':'por'")) {
            Reply usage = post("usage", "{'policy':'reports'," + guess + "}");
            assertThat(value(usage, "$.plan")).isEqualTo("default");
            assertThat(value(usage, "$.assumed")).asString().contains("none of the plans [pro]");
        }
        assertThat(value(post("explain", "{'path':'/report','user':'ada'}"), "$.policies[0].assumed"))
                .asString()
                .contains("[pro]");
        assertThat(object(post("usage", "{'policy':'reports'," + seen + "}"), "$"))
                .containsEntry("plan", "default")
                .doesNotContainKey("assumed");
        for (String caller : List.of("'user':'ada'", seen)) {
            assertThat(object(post("usage", "{'policy':'reports','plan':'PRO'," + caller + "}"), "$"))
                    .containsEntry("plan", "pro")
                    .containsEntry("allowed", true)
                    .doesNotContainKey("assumed");
        }
    }

    @Test
    void aPolicyThatOnlyTheJavaApiUsesHasNoKey() {
        assertThat(object(app.get(ENDPOINT), "$.policies.payments")).doesNotContainKey("key");
        assertThat(value(app.get(ENDPOINT), "$.policies.reports.key")).isEqualTo("user");
    }

    @ParameterizedTest
    @CsvSource({"reports, /report", "team, /team"})
    void anAnonymousCallerIsResetByTheFieldThatListsIt(String policy, String path) {
        app.statuses(2, path);
        assertThat(object(app.get(ENDPOINT), "$.mostRefused[0]"))
                .containsEntry("address", "127.0.0.1")
                .doesNotContainKey("caller");

        post("reset", "{'policy':'" + policy + "','address':'127.0.0.1'}");

        assertThat(app.statuses(2, path)).containsExactly(200, 429);
    }

    @Test
    void explainJoinsAKeysPartsAsARequestDoes() {
        assertThat(app.statuses(2, "/tenant", "X-User", "ada", "X-Token", "acme"))
                .containsExactly(200, 429);

        for (String caller : List.of("'user':'ada','caller':'acme'", "'caller':'ada+acme'")) {
            assertThat(value(post("explain", "{'path':'/tenant'," + caller + "}"), "$.allowed"))
                    .isEqualTo(false);
            assertThat(value(post("usage", "{'policy':'tenant'," + caller + "}"), "$.allowed"))
                    .isEqualTo(false);
        }
        assertThat(value(post("explain", "{'path':'/tenant','user':'bob','caller':'acme'}"), "$.allowed"))
                .isEqualTo(true);
        for (String onePart : List.of("'user':'ada'", "'caller':'acme'")) {
            Reply reply = post("explain", "{'path':'/tenant'," + onePart + "}");
            assertThat(object(reply, "$")).doesNotContainKey("allowed");
            assertThat(value(reply, "$.policies[0].needs")).isEqualTo("'user' and 'caller'");
        }
    }

    @Test
    void explainTakesACallerAsUsageDoes() {
        app.statuses(6, "/v1/search", WITH_KEY);

        Reply reply = post("explain", "{'path':'/v1/search','caller':'" + KEY + "','address':'127.0.0.1'}");

        assertThat(value(reply, "$.allowed")).isEqualTo(false);
        assertThat(value(reply, "$.policies[*].budgets[0].remaining")).isEqualTo(List.of(0, 5994, 19940));
    }

    @Test
    void anOverrideIsRemovedUnderAnySpellingOfItsPolicy() {
        post("override", "{'policy':'per-key','mode':'off'}");

        assertThat(post("remove-override", "{'id':'per-key:mode'}").status()).isEqualTo(200);
        assertThat(app.limiter().overrides().list()).isEmpty();
    }

    @Test
    void noFieldTurnsALookUpIntoAChange() {
        app.get("/report", "X-User", "ada");

        post("usage", "{'policy':'reports','user':'ada','action':'reset'}");
        post("usage?action=reset", "{'policy':'reports','user':'ada'}");

        assertThat(app.get("/report", "X-User", "ada").status()).isEqualTo(429);
    }

    @Test
    void aResetLiftsABan() {
        app.statuses(2, "/login");
        app.clock().advance(Duration.ofMinutes(2));
        String body = "{'policy':'login','address':'127.0.0.1'}";
        assertThat(value(post("usage", body), "$.budgets[0].banned")).isEqualTo(true);

        post("reset", body);

        assertThat(app.statuses(2, "/login")).containsExactly(200, 429);
    }

    @Test
    void explainsARequestWithoutChargingIt() {
        app.get("/v1/search", WITH_KEY);

        Reply reply = post("explain", "{'method':'get','path':'/v1/search?q=x','apiKey':'" + KEY + "'}");

        assertThat(object(reply, "$")).doesNotContainKey("allowed");
        assertThat(value(post("explain", "{'path':'/v1/search','address':'::1'}"), "$.allowed"))
                .isEqualTo(true);
        assertThat(value(reply, "$.policies[*].policy")).isEqualTo(List.of("per-key", "per-ip", "global"));
        assertThat(value(reply, "$.policies[*].cost")).isEqualTo(List.of(10, 1, 10));
        assertThat(value(reply, "$.policies[0].budgets[0].remaining")).isEqualTo(50);
        assertThat(value(reply, "$.policies[1].needs")).isEqualTo("'address'");
        assertThat(reply.body()).doesNotContain(KEY);
        assertThat(app.statuses(6, "/v1/search", WITH_KEY)).containsExactly(200, 200, 200, 200, 200, 429);
        assertThat(value(post("explain", "{'path':'/v1/search','apiKey':'" + KEY + "'}"), "$.allowed"))
                .isEqualTo(false);
    }

    @Test
    void explainsThatNoPolicyMeetsAnExemptUser() {
        assertThat(value(post("explain", "{'path':'/report','user':'robot'}"), "$.policies"))
                .isEqualTo(List.of());
        assertThat(value(post("explain", "{'path':'/report','user':'ada'}"), "$.policies.length()"))
                .isEqualTo(1);
    }

    @Test
    void aLimitIsOverriddenUntilItsTime() {
        Reply made = post("override", "{'policy':'per-key','limit':'100/min, 1000/h','duration':'1h'}");

        assertThat(value(made, "$.expires"))
                .isEqualTo(app.clock().instant().plusSeconds(3600).toString());
        assertThat(value(app.get(ENDPOINT), "$.policies.per-key.limit")).isEqualTo(List.of("100/min", "1000/h"));
        assertThat(app.get("/v1/items/1", WITH_KEY).remaining()).isEqualTo("99");
        app.clock().advance(Duration.ofHours(1));
        assertThat(app.get("/v1/items/1", WITH_KEY).remaining()).isEqualTo("59");
    }

    @Test
    void overridesAreListedAndRemoved(CapturedOutput log) {
        post("override", "{'policy':'trial','mode':'Enforce'}");
        Reply made = post("override", "{'policy':'per-key','apiKey':'" + KEY + "','limit':'unlimited'}");
        assertThat(app.statuses(2, "/trial")).containsExactly(200, 429);
        assertThat(app.statuses(7, "/v1/search", WITH_KEY)).containsOnly(200);
        assertThat(app.statuses(7, "/v1/search", "X-API-Key", "other")).endsWith(200, 429);

        Reply list = app.get(ENDPOINT + "/overrides");
        assertThat(value(list, "$.overrides[*].policy")).isEqualTo(List.of("per-key", "trial"));
        assertThat(value(list, "$.overrides[0].limit")).isEqualTo(List.of("unlimited"));

        post("remove-override", "{'id':'" + value(made, "$.id") + "'}");
        assertThat(app.statuses(7, "/v1/search", WITH_KEY)).endsWith(200, 429);
        assertThat(made.body() + list.body() + log.getAll()).doesNotContain(KEY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            override | ``                                                       | 'policy' is missing
            override | {'policy':'nope','limit':'1/s'}                          | There is no policy 'nope'
            override | {'policy':'per-key'}                                     | either 'limit' or 'mode'
            override | {'policy':'per-key','limit':'1/s','mode':'off'}          | either 'limit' or 'mode'
            override | {'policy':'per-key','limit':'lots'}                      | 'lots'
            override | {'policy':'per-key','mode':'loud'}                       | enforce, shadow or off
            override | {'policy':'per-key','limit':'99/s','duration':60}        | needs a unit
            override | {'policy':'per-key','limit':'99/s','durration':'1h'}     | no field 'durration'
            override | {'policy':'per-key','limit':'99/s','caler':'SECRET'}     | no field 'caler'
            override | {'policy':'per-key','limit':'99/s','caller':' '}         | 'caller' is empty
            override | {'policy':'per-key','limit':'99/s','caller':null}        | 'caller' is empty
            override | {'policy':'per-key','mode':'off','caller':'SECRET'}      | whole policy
            override | {'policy':'reports','limit':'99/s','plan':'gold'}        | there is no plan 'gold'
            override | {'policy':'global','limit':'99/s','apiKey':'SECRET'}     | has no callers
            reset    | {'policy':'per-key'}                                     | give 'apiKey', or 'address'
            reset    | {'policy':'login','user':'ada'}                          | give 'address'
            reset    | {'policy':'tenant','apiKey':'SECRET'}                    | give 'user' and 'caller'
            usage    | {'policy':'tenant','caller':'SECRET'}                    | give 'user' and 'caller'
            reset    | {'policy':'login','address':'example'}                   | not an IP address
            reset    | {'policy':'per-key','caller':'SECRET','apiKey':'SECRET'} | in one way
            usage    | {'policy':'per-key','fingerprint':'SECRET'}              | No caller with that fingerprint
            explain  | {'path':'GET /v1/search'}                                | must start with /
            explain  | {'path':'/v1/search','method':'FETCH'}                   | must be one of
            override | {'policy':'per-key','limit':['99/s','999/h']}            | with commas between them
            usage    | {'policy':'per-key','apiKey':SECRET}                     | one JSON object
            remove-override | {'id':'per-key'}                                  | no override with that id
            """)
    void badInputGetsItsCauseAndChangesNothing(String action, String body, String cause, CapturedOutput log) {
        Reply reply = post(action, body);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(value(reply, "$.error.message")).asString().contains(cause).doesNotContain("SECRET");
        assertThat(log.getAll()).doesNotContain("SECRET");
        assertThat(app.limiter().overrides().list()).isEmpty();
    }

    @Test
    void anUnknownPathNamesTheKnownOnes() {
        assertThat(app.get(ENDPOINT + "/nope").status()).isEqualTo(404);
        assertThat(post("nope", "{}").body()).contains("POST takes usage");
        assertThat(post("usage/more", "{}").body()).contains("POST takes usage");
        assertThat(post("", "{}").status()).isEqualTo(404);
    }

    @Test
    void aFormFromAnotherSiteChangesNothing() {
        assertThat(app.form(ENDPOINT + "/override", "policy=login&mode=off").status())
                .isEqualTo(415);
        assertThat(app.send("POST", ENDPOINT + "/override?policy=login&mode=off", "")
                        .status())
                .isBetween(400, 415);
        assertThat(app.limiter().overrides().list()).isEmpty();
    }

    private static Reply post(String action, String body) {
        return app.send("POST", ENDPOINT + "/" + action, body.replace('\'', '"'), "Content-Type", "application/json");
    }

    private static Object value(Reply reply, String path) {
        return JsonPath.read(reply.body(), path);
    }

    private static Map<String, Object> object(Reply reply, String path) {
        return JsonPath.read(reply.body(), path);
    }

    private static double count(String name, String... tags) {
        return app.bean(MeterRegistry.class).get(name).tags(tags).counter().count();
    }

    private static List<Meter.Id> ourMeters() {
        return app.bean(MeterRegistry.class).getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getName().startsWith("ratelimit."))
                .toList();
    }
}

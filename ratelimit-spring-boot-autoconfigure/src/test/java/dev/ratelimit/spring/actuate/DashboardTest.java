package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.Browser;
import dev.ratelimit.testing.RedisProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The dashboard in a browser. */
@Tag("slow")
class DashboardTest {
    private static final String ENDPOINT = "/actuator/ratelimit";
    private static final String DASHBOARD = ENDPOINT + "/dashboard";
    private static final String SETTINGS = """
            management.endpoints.web.exposure.include: ratelimit
            management.endpoint.ratelimit: { show-callers: always, access: unrestricted }
            spring.security.user: { name: ada, password: secret }
            ratelimit:
              trusted-proxies: none
              policies:
                per-key: { limit: 1/day, key: api-key, paths: /keyed }
                per-ip: { limit: 1/day, key: ip, paths: /open }
                everyone: { limit: 1/day, key: global, paths: /shared }
            """;

    private static Browser browser;

    @BeforeAll
    static void start(@TempDir Path scratch) throws IOException {
        browser = new Browser(scratch);
    }

    @AfterAll
    static void stop() {
        browser.close();
    }

    @Test
    void itFollowsOneInstanceFromItsFirstRefusalUntilItStops() {
        try (WebApp app = WebApp.with(SETTINGS, Api.class).actuator().start()) {
            app.statuses(4, "/shared");
            browser.open(app.url(DASHBOARD + "/"));
            browser.awaitText("#tiles", "75%");
            assertThat(browser.text("header")).contains("memory up · 1 instance", "the memory store is not shared");
            assertThat(browser.text("#callers")).contains("No single caller", "The policy everyone refused requests");
            assertThat(browser.run("$('#overall .chart').lastChild.title")).isEqualTo("1 admitted, 3 refused");

            assertUsersTextStaysText(app);
            assertSelectionAndFocusOutlastARefresh(app);
            assertThat(app.get(DASHBOARD).body()).doesNotContain("http://", "https://", " src=");
        }

        browser.awaitText("#problem", "The application does not answer. The figures below are from ");
        assertThat(browser.text("#problem")).containsPattern("\\d:\\d\\d:\\d\\d");
        assertThat(browser.run("$('#store').className + ' ' + $('#store').innerText"))
                .isEqualTo("badge bad no answer");
        browser.run("scrollTo(0, document.body.scrollHeight)");
        assertThat(browser.run("scrollY > 200 && $('#problem').getBoundingClientRect().top >= 0"))
                .isEqualTo("true");
        search();
        browser.awaitText("#refusals", "The application does not answer.");
    }

    private static void assertUsersTextStaysText(WebApp app) {
        app.statuses(3, "/open");
        String override =
                "{\"policy\":\"per-ip\",\"address\":\"192.0.2.1\",\"limit\":\"blocked\",\"reason\":\"<img src=y>\"}";
        app.send("POST", ENDPOINT + "/override", override, "Content-Type", "application/json");
        browser.awaitText("#overrides", "Expires", "192.0.2.1\tblocked\tnever", "<img src=y>");
        assertThat(browser.text("#callers")).contains("127.0.0.1\tper-ip\t2");
        assertThat(browser.text("[data-key=per-ip]"))
                .contains("1 of 1 caller reached 90% of the limit, and 1 asked for more");

        browser.run("$('[data-key=per-ip] a').click()");
        browser.awaitText("#refusals", "per-ip\t1/day\tGET /open\t2");
        assertThat(browser.run("document.images.length")).isEqualTo("0");
    }

    private static void assertSelectionAndFocusOutlastARefresh(WebApp app) {
        app.statuses(2, "/keyed", "X-API-Key", "first");
        browser.awaitText("#callers", "fingerprint\tper-key\t1");
        assertThat(browser.text("#search")).contains("A fingerprint is a hash");
        browser.run("($('[data-key=per-key] a').focus(), getSelection().selectAllChildren($('#callers code')))");
        String fingerprint = browser.text("#callers code");

        // Its count changes, it passes one row, and a new row passes it.
        app.statuses(4, "/keyed", "X-API-Key", "first");
        app.statuses(10, "/keyed", "X-API-Key", "second");
        browser.awaitText("#callers", "per-key\t9", "per-key\t5");

        assertThat(browser.text("#callers")).containsSubsequence("per-key\t9", fingerprint, "per-ip\t2");
        assertThat(browser.run("getSelection()")).isEqualTo(fingerprint);
        assertThat(browser.run("document.activeElement.hash")).isEqualTo("#policy=per-key");
    }

    @Test
    void onRedisItShowsBothInstancesBehindALoginAndThroughAnOutage() {
        try (RedisProcess redis = RedisProcess.start();
                WebApp a = onRedis(redis).beans(Login.class).security().start();
                WebApp b = onRedis(redis).reactive().start()) {
            b.statuses(4, "/keyed", "X-API-Key", "elsewhere");
            for (String path : List.of("/", "/dashboard/", "/live/", "/overrides/")) {
                assertThat(b.get(ENDPOINT + path).status()).as(path).isEqualTo(200);
            }
            browser.open(a.url(DASHBOARD));
            signIn();
            browser.awaitText("header", "redis up · 2 instances", "All instances together");
            browser.awaitText("#tiles", "75%");
            assertThat(browser.text("#callers")).contains("Only other instances have refused");
            search();
            browser.awaitText("#refusals", "Fill in a policy, a caller or both.");
            browser.run("$('[data-field=policy]').value = 'per-key'");
            search();
            browser.awaitText("#refusals", "per-key\t1/day\tGET /keyed\t3");

            redis.freeze();
            try {
                browser.awaitText("header", "redis down", "since Redis is unavailable");
                assertThat(browser.run("$('#store').className")).isEqualTo("badge bad");
                search();
                browser.awaitText("#refusals .bad", "Redis");
            } finally {
                redis.thaw();
            }
            browser.awaitText("header", "redis up", "All instances together");

            browser.call("Network.clearBrowserCookies", "{}");
            browser.awaitText("#problem", "You are not signed in", "The figures below are from");
            assertThat(browser.text("#store")).isEqualTo("signed out");
            browser.open(a.url(DASHBOARD));
            signIn();
            browser.awaitText("#tiles", "75%");
        }
    }

    @Test
    void withThousandsOfPoliciesARefreshStaysSmallAndAnyOfThemCanBeFound() {
        String many = IntStream.range(0, 6000)
                .mapToObj("    tenant-%04d: { limit: 1/day }\n"::formatted)
                .collect(Collectors.joining());
        try (WebApp app = WebApp.with(SETTINGS + many, Api.class).actuator().start()) {
            IntStream.range(0, 2).forEach(i -> app.limiter().tryAcquire("tenant-5999", "ada"));
            IntStream.range(0, 100)
                    .forEach(i -> app.limiter()
                            .overrides()
                            .setLimit("tenant-%04d".formatted(i), Limit.parseAll("2/day"), Duration.ofHours(1)));

            assertThat(app.get(ENDPOINT + "/live").body().length()).isBetween(10_000, 50_000);
            browser.open(app.url(DASHBOARD));
            browser.awaitText("#found", "Showing 24 of 6,003 policies");
            assertThat(browser.text("[data-key=tenant-5999]")).contains("50% refused");
            assertThat(browser.text("#overrides")).contains("the newest of 100");

            browser.run("$('#filter').value = 'Tenant-4321'");
            browser.awaitText("#found", "Showing 1 of");
            assertThat(browser.text("#policies")).startsWith("tenant-4321");
        }
    }

    private static void search() {
        browser.run("$('#search form button').click()");
    }

    private static void signIn() {
        browser.run(
                "($('#username').value = 'ada', $('#password').value = 'secret', setTimeout(() => $('form').submit()))");
    }

    private static WebApp.Builder onRedis(RedisProcess redis) {
        return WebApp.with(SETTINGS, Api.class)
                .redis()
                .actuator()
                .arguments(
                        "--ratelimit.store=redis",
                        "--spring.data.redis.host=" + RedisProcess.HOST,
                        "--spring.data.redis.port=" + redis.port());
    }

    @RestController
    static class Api {
        @GetMapping({"/keyed", "/open", "/shared"})
        String ok() {
            return "ok";
        }
    }

    static class Login {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(rules -> rules.anyRequest().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf ->
                            csrf.ignoringRequestMatchers(post -> "application/json".equals(post.getContentType())))
                    .build();
        }
    }
}

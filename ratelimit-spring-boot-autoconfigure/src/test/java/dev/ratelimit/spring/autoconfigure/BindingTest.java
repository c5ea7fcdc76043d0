package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Configuration as people type it. */
@ExtendWith(OutputCaptureExtension.class)
class BindingTest {
    private static final String YAML = """
            ratelimit:
              policies:
                per-user:
                  limit: [10/s burst 50, 1000/month]
                  key: user+header:X-Tenant
                  paths: ['GET /items/{id:\\d{1,3}}', POST /orders]
                  max-wait: 2s
                  ban: 1h
                  on-outage: deny
                  mode: off
                  zone: Europe/Paris
                  plans: { pro: [20/s, 5000/month], gold: unlimited }
              costs:
                - { paths: POST /orders, cost: 1_0 }
            """;

    private static final String EXPECTED =
            "[10/s burst 50, 1000/month] {gold=[], pro=[20/s, 5000/month]} PT2S PT1H DENY OFF"
                    + " Europe/Paris user+header:X-Tenant [1] [] [10]";

    private static String describe(ApplicationContext context) {
        List<Policy> policies = context.getBean(RateLimiter.class).policies();
        assertThat(policies).hasSize(1);
        Policy policy = policies.get(0);
        RouteInspector inspector = context.getBean(RouteInspector.class);
        Stream<Object> settings = Stream.of(
                policy.limits(),
                new TreeMap<>(policy.plans()),
                policy.maxWait(),
                policy.ban(),
                policy.onOutage(),
                policy.mode(),
                policy.zone(),
                inspector.keyed("per-user").key().toString());
        Stream<Object> costs = Stream.of("GET /items/123", "GET /items/1234", "POST /orders")
                .map(request -> request.split(" ", -1))
                .map(request -> inspector.forPath(request[0], request[1]).stream()
                        .map(RouteInspector.Applied::cost)
                        .toList());
        return Stream.concat(settings, costs).map(String::valueOf).collect(Collectors.joining(" "));
    }

    private static WebApplicationContextRunner withVariables(String yaml, String variables) {
        Map<String, Object> map = new HashMap<>();
        variables.lines().forEach(line -> map.put(line.split("=", 2)[0], line.split("=", 2)[1]));
        return Contexts.web(yaml)
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", map)));
    }

    @Test
    void yaml() {
        Contexts.web(YAML).run(context -> assertThat(describe(context)).isEqualTo(EXPECTED));
    }

    @Test
    void propertiesWithLooseSpelling() throws IOException {
        Resource file = new ByteArrayResource("""
                ratelimit.policies.perUser.limit = 10 per Second, burst 50, 1_000 / months\s
                ratelimit.policies.perUser.key = User + Header: X-Tenant\s
                ratelimit.policies.perUser.paths = get  /items/{id:\\\\d{1,3}}, put, post orders,
                ratelimit.policies.perUser.maxWait = 2 seconds\s
                ratelimit.policies.per_user.ban = PT1H
                ratelimit.policies.perUser.on_outage = Deny\s
                ratelimit.policies.perUser.mode = OFF
                ratelimit.policies.perUser.zone = europe/paris\s
                ratelimit.policies.perUser.plans.pro = 20/s,5000/month
                ratelimit.policies.perUser.plans.gold = Unlimited\s
                ratelimit.costs[0].paths = POST /orders
                ratelimit.costs[0].cost = 1_0\s
                ratelimit.enabled = yes
                ratelimit.max-waiting =
                """.getBytes(StandardCharsets.UTF_8), "a.properties") {
            @Override
            public String getFilename() {
                return getDescription();
            }
        };
        PropertySource<?> properties =
                new PropertiesPropertySourceLoader().load("file", file).get(0);

        Contexts.web("")
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(properties))
                .run(context -> assertThat(describe(context)).isEqualTo(EXPECTED));
    }

    @Test
    void environmentVariables(CapturedOutput log) {
        withVariables("", """
                RATELIMIT_POLICIES_PERUSER_LIMIT=10/s burst 50,1000/month
                RATELIMIT_POLICIES_PERUSER_KEY=user+header:X-Tenant
                RATELIMIT_POLICIES_PERUSER_PATHS_0=GET /items/{id:\\d{1,3}}
                RATELIMIT_POLICIES_PERUSER_PATHS_1=POST /orders
                RATELIMIT_POLICIES_PERUSER_MAX_WAIT=2s
                RATELIMIT_POLICIES_PERUSER_BAN=1h
                RATELIMIT_POLICIES_PERUSER_ONOUTAGE=deny
                RATELIMIT_POLICIES_PERUSER_MODE=off
                RATELIMIT_POLICIES_PERUSER_ZONE=Europe/Paris
                RATELIMIT_POLICIES_PERUSER_PLANS_PRO=20/s,5000/month
                RATELIMIT_POLICIES_PERUSER_PLANS_GOLD=unlimited
                RATELIMIT_COSTS_0_PATHS=POST /orders
                RATELIMIT_COSTS_0_COST=10
                """).run(context -> assertThat(describe(context)).isEqualTo(EXPECTED));

        assertThat(log).doesNotContain("bind to no");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PERUSER", "PER_USER"})
    void aVariableTunesAPolicyFromAFile(String name, CapturedOutput log) {
        withVariables(
                        YAML,
                        "RATELIMIT_POLICIES_%1$s_BAN=2h\nRATELIMIT_POLICIES_%1$s_PLANS_GOLD=9/month".formatted(name))
                .run(context -> {
                    assertThat(describe(context))
                            .isEqualTo(EXPECTED.replace("PT1H", "PT2H").replace("gold=[]", "gold=[9/month]"));
                    Policy policy = context.getBean(RateLimiter.class).policy("per-user");
                    assertThat(policy.name()).isEqualTo("per-user");
                    assertThat(policy.plans().keySet()).containsExactly("pro", "gold");
                });

        assertThat(log).doesNotContain("bind to no");
    }

    @Test
    void aVariableThatBindsToNothingIsLoggedWithoutItsValue(CapturedOutput log) {
        withVariables(
                        YAML,
                        "RATELIMIT_POLICIES_PERUSER_LIMT=77/s\nRATELIMIT_POLICIES_PER_USER_MAXWAIT=77s\nRATELIMIT_POLICIES_OTHER_LIMT=77/s\nRATELIMIT_PORT=tcp://x")
                .run(context -> assertThat(describe(context)).isEqualTo(EXPECTED));

        assertThat(log)
                .contains(
                        "[RATELIMIT_POLICIES_OTHER_LIMT, RATELIMIT_POLICIES_PERUSER_LIMT, RATELIMIT_POLICIES_PER_USER_MAXWAIT, RATELIMIT_PORT] bind to no")
                .doesNotContain("77/s");
    }

    @Test
    void startUpLogsWhatIsInForceAndWhatNothingReaches(CapturedOutput log) {
        Contexts.web("""
                server.servlet.context-path: /shop
                ratelimit.policies:
                  api: { limit: 60/min, key: api-key, paths: [GET /v1/**, /shop/cart], mode: shadow }
                  forgotten: { limit: 1/s }
                  payments: { limit: 5/h, used-from-java: true }
                  account: { limit: 5/h }
                """)
                .withUserConfiguration(Login.class)
                .run(context -> assertThat(log)
                        .contains(
                                "api: [60/min] token-bucket by api-key on GET /v1/**, /shop/cart (shadow)",
                                "account: [5/h] token-bucket by #name on GET /login",
                                "No path or annotation reaches the policies [forgotten]",
                                "give each used-from-java: true",
                                "/shop/cart starts with the context path"));
    }

    @RestController
    static class Login {
        @GetMapping("/login")
        @RateLimited(policy = "account", key = "#name")
        void logIn(String name) {}
    }
}

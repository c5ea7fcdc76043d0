package dev.ratelimit.spring.servlet;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import io.micrometer.common.KeyValue;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationFilter;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.observation.ServerRequestObservationContext;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;

class SecurityTest extends SharedAppTest {
    private static final String HERE = "127.0.0.1";
    private static final String AUTH = "Authorization";
    private static final String WRONG = basic("ann", "wrong");

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                ratelimit:
                  trusted-proxies: none
                  retry-jitter: false
                  exempt.users: robot
                  policies:
                    per-ip:   { limit: 6/h, key: ip, paths: [/api/**, /actuator/**] }
                    per-user: { limit: 2/h, key: user, paths: /api/**, plans: { pro-plus: 5/h, pro: 4/h, anonymous: 1/h } }
                    late:     { limit: 9/h, key: bean:late, paths: /api/** }
                    early:    { limit: 9/h, key: bean:early, paths: /api/** }
                    login:
                      limit: 3/h
                      key: ip
                      count: failures
                      ban: 2h
                      paths: [POST /login, POST /quiet/login, /basic, /quiet/basic, /json/**]
                    account:  { limit: 50/h, key: param:username, paths: POST /login }
                    signup:   { limit: 2/day, key: ip, count: successes, paths: /open/signup }
                """, Api.class, Rules.class).security().actuator();
    }

    @BeforeEach
    void forgetPasswordChecks() {
        Rules.PASSWORD_CHECKS.set(0);
    }

    @Test
    void usersBehindOneAddressHaveTheirOwnBudgets() {
        assertThat(app.statuses(3, "/api/data", AUTH, basic("ann", "pw"))).containsExactly(200, 200, 429);
        assertThat(app.statuses(3, "/api/data", AUTH, basic("bob", "pw"))).containsExactly(200, 200, 429);
        assertThat(used("per-ip", HERE)).isEqualTo(4);
        assertThat(used("late", "ann")).isEqualTo(2);
    }

    @Test
    void aUserIsOnTheFirstPlanThatNamesARole() {
        assertThat(app.get("/api/data", AUTH, basic("both", "pw")).standing()).startsWith("5 4 ");
        assertThat(app.get("/api/data", AUTH, basic("pro", "pw")).standing()).startsWith("4 3 ");
        assertThat(app.statuses(2, "/api/public")).containsExactly(200, 429);
    }

    @Test
    void badLoginsTurnFrom401To429AndNeverBack() {
        assertThat(app.statuses(8, "/api/data", AUTH, WRONG, "Accept", "text/html"))
                .containsExactly(401, 401, 401, 401, 401, 401, 429, 429);
        assertThat(Rules.PASSWORD_CHECKS).hasValue(6);
        assertThat(used("early", "anyone")).isEqualTo(6);
    }

    @Test
    void anExemptUserSpendsNothing() {
        assertThat(app.statuses(9, "/api/data", AUTH, basic("robot", "pw"))).containsOnly(200);
        assertThat(app.get("/api/data", AUTH, basic("robot", "pw")).remaining()).isNull();
        assertThat(used("per-ip", HERE)).isZero();
    }

    @Test
    void anExemptUsersSessionPassesAnAddressThatOthersHaveUsedUp() {
        String session = app.form("/login", "username=robot&password=pw")
                .header("Set-Cookie")
                .split(";", -1)[0];
        app.statuses(6, "/api/data", AUTH, WRONG);

        assertThat(app.get("/api/data", "Cookie", session).status()).isEqualTo(200);
    }

    Stream<Arguments> logins() {
        return Stream.of(
                login("form", password -> app.form("/login", "username=ann&password=" + password)),
                login("form without events", password -> app.form("/quiet/login", "username=ann&password=" + password)),
                login("basic", password -> app.get("/basic", AUTH, basic("ann", password))),
                login("json 401", password -> app.send("POST", "/json/status", password)),
                login("json 200", password -> app.send("POST", "/json/flag", password)),
                login("json async", password -> app.send("POST", "/json/async", password)));
    }

    private static Arguments login(String name, Function<String, Reply> attempt) {
        return arguments(Named.of(name, attempt));
    }

    @ParameterizedTest
    @MethodSource("logins")
    void onlyWrongPasswordsCountAndThenBan(Function<String, Reply> login) {
        for (int wrong = 1; wrong <= 3; wrong++) {
            for (int right = 0; right < 2; right++) {
                assertThat(login.apply("pw").status()).isLessThan(400);
                awaitUsed("login", HERE, wrong - 1);
            }
            assertThat(login.apply("wrong").status()).isNotEqualTo(429);
        }

        await().untilAsserted(() ->
                assertThat(login.apply("pw").header("Retry-After")).isEqualTo("7200"));
        assertThat(Rules.PASSWORD_CHECKS).hasValue(9);
    }

    @ParameterizedTest
    @MethodSource("logins")
    void fortyParallelGuessesReachThePasswordCheckThreeTimes(Function<String, Reply> login) throws Exception {
        ExecutorService guessers = Executors.newFixedThreadPool(40);
        try {
            Callable<Integer> guess = () -> login.apply("wrong").status();
            int refused = 0;
            for (Future<Integer> status : guessers.invokeAll(Collections.nCopies(40, guess))) {
                refused += status.get() == 429 ? 1 : 0;
            }
            assertThat(refused).isEqualTo(37);
            assertThat(Rules.PASSWORD_CHECKS).hasValue(3);
        } finally {
            guessers.shutdown();
        }
    }

    @Test
    void onlySuccessesCountAndAServerErrorIsNeither() {
        for (int status : List.of(400, 500, 201, 422, 302)) {
            assertThat(app.get("/open/signup?status=" + status).status()).isEqualTo(status);
            awaitUsed("signup", HERE, status == 302 ? 2 : status == 201 || status == 422 ? 1 : 0);
        }
        assertThat(app.get("/open/signup?status=201").status()).isEqualTo(429);

        app.send("POST", "/json/crash", "");
        awaitUsed("login", HERE, 0);
    }

    @Test
    void healthIsExemptWhateverElseTheAddressHasDone() {
        app.statuses(6, "/api/data", AUTH, WRONG);

        assertThat(app.statuses(9, "/actuator/health")).containsOnly(200);
        assertThat(app.statuses(9, "/actuator/health/liveness", AUTH, basic("ann", "pw")))
                .doesNotContain(429);
        assertThat(app.get("/actuator/health", AUTH, basic("ann", "pw")).remaining())
                .isNull();
    }

    @Test
    void healthIsNoPlaceToGuessPasswords() {
        assertThat(app.statuses(9, "/actuator/health", AUTH, WRONG)).endsWith(401, 429, 429, 429);
        assertThat(Rules.PASSWORD_CHECKS).hasValue(6);
        assertThat(app.get("/actuator/health").status()).isEqualTo(200);
    }

    @Test
    void aPreflightIsExemptButNoPlaceToGuessPasswords() {
        String[] preflight = {"Origin", "http://app.test", "Access-Control-Request-Method", "GET"};
        app.send("OPTIONS", "/quiet/basic", "", preflight);
        assertThat(used("login", HERE)).isZero();

        for (int i = 0; i < 5; i++) {
            app.send("OPTIONS", "/quiet/basic", "", StringUtils.concatenateStringArrays(preflight, new String[] {
                AUTH, WRONG
            }));
        }
        assertThat(Rules.PASSWORD_CHECKS).hasValue(3);
    }

    @Test
    void securitysCorsPolicyAppliesToARefusalMadeBeforeIt() {
        app.statuses(6, "/api/data", AUTH, WRONG);

        Reply allowed = app.get("/api/data", "Origin", "http://app.test");
        Reply foreign = app.get("/api/data", "Origin", "http://other.test");

        assertThat(List.of(allowed.status(), foreign.status())).containsOnly(429);
        assertThat(allowed.header("Access-Control-Allow-Origin")).isEqualTo("http://app.test");
        assertThat(allowed.header("Access-Control-Expose-Headers")).contains("X-Own", "Retry-After", "RateLimit-Reset");
        assertThat(foreign.header("Access-Control-Allow-Origin")).isNull();
        assertThat(foreign.body()).startsWith("{\"error\"");
    }

    @Test
    void admittedResponsesExposeTheHeadersBesideTheApplicationsOwn() {
        for (String password : List.of("pw", "wrong")) {
            assertThat(app.get("/api/data", "Origin", "http://app.test", AUTH, basic("ann", password))
                            .header("Access-Control-Expose-Headers"))
                    .containsOnlyOnce("X-Own")
                    .containsOnlyOnce("RateLimit-Remaining");
        }
    }

    @Test
    void aRefusalKeepsItsRouteInTheServersMeters() {
        app.statuses(7, "/api/items/7", AUTH, WRONG);

        await().untilAsserted(() -> assertThat(app.bean(MeterRegistry.class)
                        .find("http.server.requests")
                        .tags("status", "429", "uri", "/api/items/{id}")
                        .timers())
                .hasSize(1));
        await().untilAsserted(() -> assertThat(Rules.REFUSED_BY).contains("/api/items/{id} per-ip"));
    }

    @RestController
    static class Api {
        @GetMapping({"/api/data", "/api/public", "/api/items/{id}", "/basic"})
        String data() {
            return "data";
        }

        @PostMapping("/json/status")
        ResponseEntity<String> status(@RequestBody String password) {
            return ResponseEntity.status(Rules.check(password) ? 200 : 401).body("{}");
        }

        @PostMapping("/json/flag")
        String flag(@RequestBody String password, RateLimitContext context) {
            if (!Rules.check(password)) {
                context.failed();
            }
            return "{}";
        }

        @PostMapping("/json/async")
        Callable<ResponseEntity<String>> async(@RequestBody String password) {
            return () -> status(password);
        }

        @PostMapping("/json/crash")
        ResponseEntity<String> crash() {
            throw new IllegalStateException("The test asked for a server error");
        }

        @GetMapping("/open/signup")
        ResponseEntity<String> signup(@RequestParam int status) {
            return ResponseEntity.status(status).build();
        }
    }

    static class Rules {
        static final AtomicInteger PASSWORD_CHECKS = new AtomicInteger();
        static final Set<String> REFUSED_BY = ConcurrentHashMap.newKeySet();

        static boolean check(Object password) {
            PASSWORD_CHECKS.incrementAndGet();
            return password.equals("pw");
        }

        @Bean
        AuthenticationProvider users() {
            return new AuthenticationProvider() {
                @Override
                public Authentication authenticate(Authentication login) {
                    if (!check(login.getCredentials())) {
                        throw new BadCredentialsException("wrong");
                    }
                    String roles = switch (login.getName()) {
                        case "pro" -> "ROLE_PRO";
                        case "both" -> "ROLE_PRO,ROLE_PRO_PLUS";
                        default -> "ROLE_USER";
                    };
                    return UsernamePasswordAuthenticationToken.authenticated(
                            login.getName(), null, AuthorityUtils.commaSeparatedStringToAuthorityList(roles));
                }

                @Override
                public boolean supports(Class<?> type) {
                    return true;
                }
            };
        }

        @Bean
        @Order(1)
        SecurityFilterChain withoutEvents(HttpSecurity http, AuthenticationProvider users) {
            return http.securityMatcher("/quiet/**")
                    .csrf(csrf -> csrf.disable())
                    .authenticationManager(new ProviderManager(users))
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(form -> form.loginProcessingUrl("/quiet/login"))
                    .build();
        }

        @Bean
        SecurityFilterChain usual(HttpSecurity http) {
            CorsConfiguration cors = new CorsConfiguration();
            cors.addAllowedOrigin("http://app.test");
            cors.addExposedHeader("X-Own");
            return http.csrf(csrf -> csrf.disable())
                    .cors(configurer -> configurer.configurationSource(
                            request -> request.getRequestURI().startsWith("/api") ? cors : null))
                    .httpBasic(
                            basic -> basic.authenticationEntryPoint(new HttpStatusEntryPoint(HttpStatus.UNAUTHORIZED)))
                    // Leaves nothing in the session, so that only the event tells of the failure.
                    .formLogin(form ->
                            form.failureHandler((request, response, e) -> response.sendRedirect("/login?error")))
                    .authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ASYNC)
                            .permitAll()
                            .requestMatchers("/api/public", "/json/**", "/open/**", "/actuator/health/**")
                            .permitAll()
                            .anyRequest()
                            .authenticated())
                    .build();
        }

        @Bean
        CallerResolver late() {
            return request -> request.getRemoteUser() == null ? null : Caller.of(request.getRemoteUser());
        }

        @Bean
        CallerResolver early() {
            return new CallerResolver() {
                @Override
                public Caller resolve(HttpServletRequest request) {
                    return Caller.of("anyone");
                }

                @Override
                public boolean beforeAuthentication() {
                    return true;
                }
            };
        }

        @Bean
        ObservationFilter refusals() {
            return context -> {
                KeyValue policy = context.getHighCardinalityKeyValue("ratelimit.policy");
                if (policy != null && context instanceof ServerRequestObservationContext request) {
                    REFUSED_BY.add(request.getPathPattern() + " " + policy.getValue());
                }
                return context;
            };
        }
    }
}

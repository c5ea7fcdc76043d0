package dev.ratelimit.spring.contract;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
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
import org.springframework.http.ResponseEntity;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * Limits before and after Spring Security. A stack adds filter chains that sign in with {@link #authenticate}, and the
 * caller resolvers {@code early} and {@code late}. The servlet subclass shows the rules.
 */
public abstract class SecurityContract extends HttpContract {
    private static final String HERE = "127.0.0.1";
    protected static final String AUTH = "Authorization";
    protected static final String WRONG = basic("ann", "wrong");
    private static final AtomicInteger PASSWORD_CHECKS = new AtomicInteger();

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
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
                """, Api.class).security().actuator());
    }

    @BeforeEach
    void forgetPasswordChecks() {
        PASSWORD_CHECKS.set(0);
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
        assertThat(PASSWORD_CHECKS).hasValue(6);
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
        assertThat(PASSWORD_CHECKS).hasValue(9);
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
            assertThat(PASSWORD_CHECKS).hasValue(3);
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
        assertThat(PASSWORD_CHECKS).hasValue(6);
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
        assertThat(PASSWORD_CHECKS).hasValue(3);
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

    @RestController
    static class Api {
        @GetMapping({"/api/data", "/api/public", "/api/items/{id}", "/basic"})
        String data() {
            return "data";
        }

        @PostMapping("/json/status")
        ResponseEntity<String> status(@RequestBody String password) {
            return ResponseEntity.status(check(password) ? 200 : 401).body("{}");
        }

        @PostMapping("/json/flag")
        String flag(@RequestBody String password, RateLimitContext context) {
            if (!check(password)) {
                context.failed();
            }
            return "{}";
        }

        @PostMapping("/json/async")
        CompletableFuture<ResponseEntity<String>> async(@RequestBody String password) {
            return CompletableFuture.supplyAsync(() -> status(password));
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

    private static boolean check(Object password) {
        PASSWORD_CHECKS.incrementAndGet();
        return password.equals("pw");
    }

    protected static Authentication authenticate(Authentication login) {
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
}

package dev.ratelimit.spring.contract;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Crowd;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

/**
 * What counts as a guess. A stack adds HTTP Basic and form login with the password pw, leaves /open/** to all, and has
 * a filter sign in whom {@link #signedIn} makes of the header X-Principal.
 */
@ExtendWith(OutputCaptureExtension.class)
public abstract class BadCredentialsContract extends HttpContract {
    protected static final String HERE = "127.0.0.1";
    private static final String[] RIGHT = {"Authorization", basic("ann", "pw")};
    private static final String[] WRONG = {"Authorization", basic("ann", "wrong")};

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit:
                  trusted-proxies: none
                  exempt.paths: /open/probe
                  policies:
                    guesses:  { limit: 3/h, key: ip, paths: /**, count: bad-credentials, ban: 1h }
                    failures: { limit: 20/h, key: ip, paths: /**, count: failures }
                    users:    { limit: 2/h, key: user, paths: /open/by-user }
                    paced:    { limit: 1/h, key: ip, paths: /paced, algorithm: leaky-bucket }
                    late:     { limit: 9/h, key: user, paths: /paced }
                    spaced:   { limit: 1/min, key: ip, paths: /spaced, algorithm: leaky-bucket }
                    once:     { limit: 1/day, key: user, paths: /spaced }
                """, Api.class, Advice.class).security());
    }

    @Test
    void onlyAFailedAuthenticationCounts() {
        assertThat(app.statuses(4, "/absent", RIGHT)).containsOnly(404);
        assertThat(app.statuses(2, "/data")).containsOnly(401);
        assertThat(app.form("/data", "a=1").status()).isEqualTo(401);
        awaitUsed("failures", HERE, 7);
        awaitUsed("guesses", HERE, 0);

        app.get("/data", WRONG);
        app.form("/login", "username=ann&password=wrong");
        app.send("POST", "/open/json", "wrong");
        awaitUsed("guesses", HERE, 3);
    }

    @Test
    void wrongPasswordsEndInABan() {
        assertThat(app.statuses(4, "/data", WRONG)).containsExactly(401, 401, 401, 429);
        assertThat(Long.parseLong(app.get("/data", RIGHT).header("Retry-After")))
                .isBetween(3600L, 3660L);
    }

    @Test
    void theAttemptEndsWithAuthenticationAndNotWithTheHandler() {
        Api api = app.bean(Api.class);
        List<CompletableFuture<Reply>> replies = new ArrayList<>();
        for (int running = 1; running <= 6; running++) {
            replies.add(app.sendAsync("GET", "/slow", "", RIGHT));
            await().pollInterval(Duration.ofMillis(5)).untilAtomic(api.running, org.hamcrest.Matchers.is(running));
        }
        assertThat(used("guesses", HERE)).isZero();

        api.release.complete(null);
        assertThat(replies).allMatch(reply -> reply.join().status() == 200);
    }

    @Test
    void aSignedInUsersGuessesCountToo() {
        assertThat(app.send("POST", "/open/json", "wrong", RIGHT).status()).isEqualTo(401);
        awaitUsed("guesses", HERE, 1);
    }

    @ParameterizedTest
    @CsvSource({"credentials, 1, 1", "status, 1, 1", "denied, 0, 1", "store, 0, 0", "bug, 0, 0"})
    void anExceptionCountsForWhatItIsThoughAnAdviceMakesItA500(String kind, long guesses, long failures) {
        assertThat(app.send("POST", "/open/throw", kind).status()).isEqualTo(500);
        awaitUsed("guesses", HERE, guesses);
        awaitUsed("failures", HERE, failures);
    }

    @Test
    void aGuessCountsThoughALaterPolicyRefusesTheRequest() {
        assertThat(app.send("POST", "/open/throw", "then refused").status()).isEqualTo(429);
        awaitUsed("guesses", HERE, 1);
        awaitUsed("failures", HERE, 1);
    }

    @Test
    void aLeakyBucketPacesParallelRequestsThatSecurityAnswers() {
        assertThat(Crowd.run(30, i -> app.get("/paced").status()))
                .containsOnly(401, 429)
                .containsOnlyOnce(401);
        awaitUsed("paced", HERE, 1);
    }

    @Test
    void aRequestLikeOneThatHasPassedSecurityTakesNoTurnIfItIsRefused() {
        assertThat(app.get("/spaced", RIGHT).status()).isEqualTo(200);
        app.clock().advance(Duration.ofMinutes(1));

        assertThat(Crowd.run(3, i -> app.get("/spaced", RIGHT).body())).allMatch(body -> body.contains("\"once\""));
        assertThat(app.statuses(2, "/spaced", WRONG)).containsExactly(401, 429);
    }

    @ParameterizedTest
    @CsvSource({"guesses", "failures"})
    void aBlockOnAWholePolicySparesAProbeThatSignsInButNoGuesser(String policy) {
        PolicyOverride block = app.limiter().overrides().on(policy).block();
        try {
            assertThat(app.get("/data", RIGHT).status()).isEqualTo(429);
            assertThat(app.statuses(4, "/open/probe", RIGHT)).containsOnly(200);
            assertThat(app.statuses(4, "/open/probe", WRONG)).containsExactly(401, 401, 401, 429);
        } finally {
            app.limiter().overrides().remove(block.id());
        }
    }

    @ParameterizedTest
    @CsvSource({"timed, true", "with-password, true", "erased, false"})
    void aPrincipalThatPrintsATimeOrAPasswordHasNoName(String kind, boolean byAddress) {
        app.statuses(2, "/open/by-user");
        assertThat(app.get("/open/by-user", "X-Principal", kind).status()).isEqualTo(byAddress ? 429 : 200);
    }

    @Test
    void aPrincipalWithoutANameIsLimitedByAddressAndLogged(CapturedOutput log) {
        assertThat(app.statuses(3, "/open/by-user", "X-Principal", "nameless")).containsExactly(200, 200, 429);
        assertThat(app.get("/open/by-user", "X-Principal", "nested").status()).isEqualTo(429);
        assertThat(app.get("/open/by-user", "X-Principal", "ann@cafe").remaining())
                .isEqualTo("1");
        assertThat(log).containsOnlyOnce("$Nameless has no name of its own");
    }

    /**
     * Each class is logged once, so a stack gives an object of its own class Nameless, which has no {@code toString}.
     */
    protected static Authentication signedIn(String kind, Object nameless) {
        Object principal = switch (kind) {
            case "nameless" -> nameless;
            case "nested" -> new Nested(nameless);
            case "timed" -> new Account("ann", null, Instant.now());
            case "with-password" -> new Account("ann", "pw", null);
            case "erased" -> new Account("ann", null, null);
            default -> kind;
        };
        return UsernamePasswordAuthenticationToken.authenticated(principal, null, List.of());
    }

    record Nested(Object role) {}

    record Account(String name, String password, Instant loaded) {}

    @RestController
    static class Api {
        final AtomicInteger running = new AtomicInteger();
        final CompletableFuture<Void> release = new CompletableFuture<>();

        @Autowired
        RateLimiter limiter;

        @GetMapping({"/data", "/paced", "/spaced", "/open/probe", "/open/by-user"})
        void data() {}

        @GetMapping("/absent")
        ResponseEntity<Void> absent() {
            return ResponseEntity.notFound().build();
        }

        @GetMapping("/slow")
        CompletableFuture<Void> slow() {
            running.incrementAndGet();
            return release;
        }

        @PostMapping("/open/json")
        ResponseEntity<String> json(@RequestBody String password) {
            return ResponseEntity.status(password.equals("pw") ? 200 : 401).body("{}");
        }

        @PostMapping("/open/throw")
        void fail(@RequestBody String kind, RateLimitContext context) {
            if (kind.equals("then refused")) {
                context.failed();
                limiter.tryAcquire("users", "anyone", 3).orThrow();
            }
            throw switch (kind) {
                case "credentials" -> new IllegalStateException(new BadCredentialsException("wrong"));
                case "status" -> new IllegalStateException(new ResponseStatusException(HttpStatus.UNAUTHORIZED));
                case "denied" -> new AccessDeniedException("not yours");
                case "store" -> new AuthenticationServiceException("down");
                default -> new IllegalStateException("bug");
            };
        }
    }

    @RestControllerAdvice
    static class Advice {
        @ExceptionHandler(RuntimeException.class)
        ResponseEntity<String> anything() {
            return ResponseEntity.internalServerError().body("Sorry");
        }
    }
}

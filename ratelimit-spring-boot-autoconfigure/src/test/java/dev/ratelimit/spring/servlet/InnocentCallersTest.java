package dev.ratelimit.spring.servlet;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.TestRedis;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** On Redis, in real time and at default settings, one caller's traffic costs the others nothing. */
class InnocentCallersTest extends SharedAppTest {
    private static final String HERE = "127.0.0.1";
    private static final String AUTH = "Authorization";

    private final String namespace = "innocent-" + UUID.randomUUID();

    @Override
    protected WebApp.Builder application() {
        TestRedis redis = TestRedis.shared();
        return WebApp.with("""
                        spring.application.name: %s
                        spring.data.redis: { host: "%s", port: %d }
                        ratelimit:
                          store: redis
                          trusted-proxies: none
                          exempt.users: robot
                          policies:
                            address: { limit: 60/h, key: ip, paths: /flooded, ban: 1h }
                            queue:   { limit: 50/s, key: global, paths: /queued, algorithm: leaky-bucket, max-wait: 500ms }
                            user:    { limit: 1/day, key: user, paths: [/flooded, /queued] }
                            guesses: { limit: 5/15m, key: ip, paths: /basic/**, count: bad-credentials, algorithm: sliding-log, ban: 1h }
                            fails:   { limit: 5/15m, key: ip, paths: /failures/**, count: failures, algorithm: sliding-log, ban: 1h }
                            month:   { limit: [20/s, 1000/month], key: api-key, paths: /keyed/** }
                            log:     { limit: 1000/day, key: api-key, paths: /keyed/**, algorithm: sliding-log, count: requests }
                            window:  { limit: 1000/day, key: header:X-API-Key, paths: /keyed/**, algorithm: sliding-window }
                            bucket:  { limit: 2/day, key: api-key, paths: /keyed/** }
                            in-url:  { limit: 1000/month, key: "param:api_key", paths: /in-url }
                            account: { limit: 2/day, key: "param:account", paths: /by-account }
                            minute:  { limit: 9/min, key: api-key, paths: /keyed/**, algorithm: sliding-log }
                        """.formatted(namespace, redis.host(), redis.port()), Api.class)
                .redis()
                .security()
                .realTime();
    }

    @ParameterizedTest
    @CsvSource({"/flooded, 100", "/queued, 32"})
    void aUserWhoFloodsPastItsOwnLimitShutsOutNoNeighbour(String path, int connections) {
        assertThat(app.get(path, AUTH, basic("flooder", "pw")).status()).isEqualTo(200);
        CountDownLatch flooding = new CountDownLatch(3 * connections);
        AtomicBoolean done = new AtomicBoolean();
        List<List<Integer>> statuses = Crowd.run(connections + 1, i -> {
            List<Integer> own = new ArrayList<>();
            if (i == 0) {
                try {
                    await().until(() -> flooding.getCount() == 0);
                    IntStream.range(0, 20)
                            .forEach(n -> own.add(app.get(path, AUTH, basic("neighbour" + n, "pw"))
                                    .status()));
                } finally {
                    done.set(true);
                }
            }
            while (!done.get()) {
                own.add(app.get(path, AUTH, basic("flooder", "pw")).status());
                flooding.countDown();
            }
            return own;
        });

        assertThat(statuses.get(0)).hasSize(20).containsOnly(200);
        assertThat(statuses.stream().skip(1).flatMap(List::stream)).containsOnly(429);
        awaitUsed("address", HERE, path.equals("/flooded") ? 21 : 0);
    }

    @ParameterizedTest
    @CsvSource({"/basic/data, guesses, ann", "/failures/data, fails, ann", "/flooded, address, robot"})
    void sixtyCorrectLoginsAtOnceAllGetIn(String path, String policy, String user) {
        int atOnce = user.equals("robot") ? 100 : 60;

        assertThat(Crowd.run(
                        atOnce, i -> app.get(path, AUTH, basic(user, "slow")).status()))
                .hasSize(atOnce)
                .containsOnly(200);
        awaitUsed(policy, HERE, 0);
    }

    @Test
    void sixtyWrongPasswordsAtOnceAreCheckedFiveTimes() {
        List<Integer> statuses = Crowd.run(
                60, i -> app.get("/basic/data", AUTH, basic("ann", "wrong")).status());

        assertThat(statuses)
                .containsOnly(401, 429)
                .filteredOn(status -> status == 401)
                .hasSize(5);
    }

    @Test
    void aKeyThatGetsA401LeavesNothingForLongerThanAnHour() {
        assertThat(app.get("/keyed/data", "X-API-Key", "invented").status()).isEqualTo(401);
        assertThat(app.get("/keyed/data", "X-API-Key", "real", AUTH, basic("ann", "pw"))
                        .status())
                .isEqualTo(200);

        await().untilAsserted(
                        () -> assertThat(secondsKept("invented")).isNotEmpty().allMatch(seconds -> seconds <= 3600));
        assertThat(secondsKept("real")).filteredOn(seconds -> seconds > 3600).hasSizeGreaterThanOrEqualTo(3);
        assertThat(List.of(used("minute", "invented"), used("log", "real"))).containsOnly(1L);
    }

    @Test
    void aKeyInTheQueryIsRefundedTooButAnAccountsNameIsNot() {
        assertThat(app.get("/in-url?api_key=made-up").status()).isEqualTo(401);
        awaitUsed("in-url", "made-up", 0);
        await().untilAsserted(() -> assertThat(secondsKept("made-up")).isEmpty());

        assertThat(app.statuses(3, "/by-account?account=ann")).containsExactly(401, 401, 429);
    }

    private List<Long> secondsKept(String apiKey) {
        RedisCommands<String, String> redis = TestRedis.shared().commands();
        return redis.keys("*" + namespace + "*" + app.limiter().fingerprint("month", Caller.of(apiKey))).stream()
                .map(redis::ttl)
                .toList();
    }

    @RestController
    static class Api {
        @GetMapping({"/flooded", "/queued", "/*/data"})
        void data() {}

        /** The password "slow" is right too, and takes as long to check as a good hash. */
        @Bean
        static AuthenticationProvider users() {
            return new AuthenticationProvider() {
                @Override
                public Authentication authenticate(Authentication login) {
                    if (!login.getCredentials().equals("pw")) {
                        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
                    }
                    if (login.getCredentials().equals("wrong")) {
                        throw new BadCredentialsException("wrong");
                    }
                    return UsernamePasswordAuthenticationToken.authenticated(login.getName(), null, List.of());
                }

                @Override
                public boolean supports(Class<?> type) {
                    return true;
                }
            };
        }

        @Bean
        static SecurityFilterChain security(HttpSecurity http) {
            return http.httpBasic(Customizer.withDefaults())
                    .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .build();
        }
    }
}

package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.TestRedis;
import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the fragments in docs/java-api.md. The starter's JavaExamplesTest compiles its whole classes. */
class JavaApiPageTest {
    private final TestClock clock = new TestClock();
    private final RateLimiter limiter = RateLimiter.builder(MemoryStore.create(clock))
            .clock(clock)
            .policy(Policy.of("payments", "5/h"))
            .build();

    @Test
    void everyExampleOnThePageIsInThisFile() throws IOException {
        String source = Files.readString(Path.of("src/test/java/dev/ratelimit/JavaApiPageTest.java"));
        List<String> examples = Pattern.compile("```java\\R(?!import )(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../docs/java-api.md")))
                .results()
                .map(example -> example.group(1).replaceAll("\\s", ""))
                .toList();
        assertThat(examples).isNotEmpty().allMatch(source.replaceAll("\\s", "")::contains);
    }

    @Test
    void inMemory() {
        String cardNumber = "4111111111111111";

        RateLimiter limiter = RateLimiter.builder(MemoryStore.create())
                .policy(Policy.of("payments", "5/h"))
                .build();

        Decision decision = limiter.tryAcquire("payments", cardNumber);

        assertThat(decision.orThrow().remaining()).isEqualTo(4);
    }

    @Test
    void onRedis() {
        RedisURI uri = TestRedis.shared().uri();
        String secret = UUID.randomUUID().toString();
        String cardNumber = "4111111111111111";

        try (RedisStore store = RedisStore.builder(LettuceConnector.create(uri))
                .namespace("shop")
                .timeout(Duration.ofSeconds(2))
                .build()) {
            RateLimiter limiter = RateLimiter.builder(store)
                    .keySecret(secret)
                    .policy(Policy.of("payments", "5/h"))
                    .build();
            limiter.tryAcquire("payments", cardNumber).orThrow();
        }

        assertThat(TestRedis.shared().commands().keys("rl1:{shop}:payments:*")).hasSize(1);
    }

    @Test
    void plansAndSeveralPolicies() {
        String key = "key-1";

        limiter.addPolicy(Policy.named("per-key")
                .limit("10/s", "10_000/month")
                .plan("pro", "100/s", "1_000_000/month")
                .build());
        limiter.addPolicy(Policy.named("total").limit("5000/s").global().build());

        Caller caller = Caller.of(key, "pro");
        Decision decision = limiter.tryAcquire(List.of(Charge.of("per-key", caller, 10), Charge.of("total", "", 1)));

        assertThat(decision.budgets()).extracting(Budget::remaining).containsExactly(90L, 999_990L, 4999L);
    }

    @Test
    void waiting() throws InterruptedException {
        limiter.addPolicy(Policy.named("partner")
                .limit("20/s")
                .algorithm(Algorithm.LEAKY_BUCKET)
                .build());

        for (int call = 0; call < 3; call++) {
            Decision turn = limiter.acquire("partner", "acme", Duration.ofSeconds(2));
            if (!turn.allowed()) {
                throw new IllegalStateException("The partner's budget is used up: " + turn);
            }
        }

        assertThat(limiter.peek("partner", "acme").retryAfter()).isEqualTo(Duration.ofMillis(150));
    }

    @Test
    void lateCosts() {
        limiter.addPolicy(Policy.of("llm-tokens", "10_000/min"));
        String tenant = "acme";
        long tokensUsed = 1200;

        Decision estimate = limiter.tryAcquire("llm-tokens", tenant, 4000).orThrow();
        // Do the work, and then:
        limiter.settle(estimate, tokensUsed);

        assertThat(limiter.peek("llm-tokens", tenant).remaining()).isEqualTo(8800);
    }

    @ParameterizedTest
    @CsvSource({"true, 5", "false, 4"})
    void countingFailures(boolean passwordIsRight, long left) {
        String user = "alice";

        limiter.addPolicy(Policy.named("login")
                .limit("5/15m")
                .algorithm(Algorithm.SLIDING_LOG)
                .count(Count.FAILURES)
                .ban(Duration.ofHours(1))
                .build());

        Decision attempt = limiter.attempt(List.of(Charge.of("login", user, 1))).orThrow();
        // Check the password, and then:
        limiter.finish(attempt, passwordIsRight ? Ending.SUCCESS : Ending.FAILURE);

        assertThat(limiter.peek("login", user).remaining()).isEqualTo(left);
    }

    @Test
    void overrides() {
        Overrides overrides = limiter.overrides();
        overrides.setLimit("payments", Limit.parseAll("20/h"), Duration.ofHours(1));
        overrides.setCallerLimit("payments", Caller.of("acme"), Limit.parseAll("500/h"), null);
        overrides.on("payments").caller(Caller.of("mallory")).reason("fraud").block();

        assertThat(limiter.peek("payments", "anyone").remaining()).isEqualTo(20);
        assertThat(limiter.peek("payments", "acme").remaining()).isEqualTo(500);
        assertThat(limiter.peek("payments", "mallory").refusal()).isEqualTo(Refusal.BLOCKED);
    }
}

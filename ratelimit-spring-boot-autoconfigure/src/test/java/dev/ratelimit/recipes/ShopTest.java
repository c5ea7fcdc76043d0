package dev.ratelimit.recipes;

import static dev.ratelimit.testing.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShopTest extends SharedAppTest {
    private static final String CARD = "4111111111111111";

    @Override
    protected WebApp.Builder application() {
        return Recipes.application("shop", Recipes.TEST_CLOCK + "\nCARD_HASH_SECRET: " + UUID.randomUUID(), Shop.class);
    }

    @Test
    void anAddressOpensThreeAccountsADayAndTyposDoNotCount() {
        String address = "203.0.113.1";
        for (int accounts = 0; accounts < 3; accounts++) {
            for (int typo = 0; typo < 4; typo++) {
                assertThat(register("ada.example.com", address).status()).isEqualTo(400);
                awaitUsed("new-accounts", address, accounts);
            }
            assertThat(register("ada@example.com", address).status()).isEqualTo(200);
        }

        eventually()
                .untilAsserted(
                        () -> assertThat(register("ada@example.com", address).standing())
                                .isEqualTo("3 0 86400"));
        assertThat(register("bob@example.com", "203.0.113.2").status()).isEqualTo(200);
        app.clock().advance(Duration.ofDays(1).minusSeconds(1));
        assertThat(register("ada@example.com", address).status()).isEqualTo(429);
        app.clock().advance(Duration.ofSeconds(1));
        assertThat(register("ada@example.com", address).status()).isEqualTo(200);
    }

    @Test
    void parallelRegistrationsOpenThreeAccounts() {
        List<Reply> replies = Crowd.run(20, i -> register(i + "@example.com", "203.0.113.3"));

        assertThat(Recipes.admitted(20, replies::get)).isEqualTo(3);
    }

    @Test
    void anAccountCountsAlsoIfTheClientAcceptsNoFormOfTheAnswer() {
        List<Integer> statuses = Stream.generate(
                        () -> app.form("/accounts", "email=ada@example.com", "Accept", "text/csv"))
                .limit(4)
                .map(Reply::status)
                .toList();

        assertThat(statuses).containsExactly(406, 406, 406, 429);
    }

    @Test
    void aCardPaysFiveTimesAnHourHoweverItIsTypedAndFromWherever() {
        List<String> spellings = List.of(CARD, "4111+1111+1111+1111", "4111-1111-1111-1111");

        assertThat(Recipes.admitted(9, i -> pay(spellings.get(i % 3), "203.0.113." + i)))
                .isEqualTo(5);

        Reply refused = pay(CARD, "203.0.113.1");
        assertThat(refused.standing()).isEqualTo("5 0 3600");
        assertThat(refused.body()).contains("\"policy\":\"payments\"").doesNotContain(CARD);
        assertThat(pay("5555555555554444", "203.0.113.1").status()).isEqualTo(200);
        app.clock().advance(Duration.ofHours(1));
        assertThat(pay(CARD, "203.0.113.1").status()).isEqualTo(200);
    }

    @Test
    void redisHoldsNeitherTheCardNumberNorAHashThatCouldBeGuessed() {
        assertThat(pay(CARD, "203.0.113.1").status()).isEqualTo(200);

        String withoutTheSecret = RateLimiter.builder(MemoryStore.create())
                .policy(app.limiter().policy("payments"))
                .build()
                .fingerprint("payments", Caller.of(CARD));
        var redis = TestRedis.shared().commands();
        assertThat(redis.keys("*recipe-shop*:payments:*")).singleElement().satisfies(key -> {
            assertThat(key).contains(app.limiter().fingerprint("payments", Caller.of(CARD)));
            assertThat(key + redis.get(key)).doesNotContain(CARD, withoutTheSecret);
        });
    }

    private Reply register(String email, String address) {
        return app.form("/accounts", "email=" + email, Recipes.from(address));
    }

    private Reply pay(String card, String address) {
        return app.form("/payments", "card=" + card, Recipes.from(address));
    }
}

package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Budget;
import dev.ratelimit.spring.contract.ConcurrencyContract.Api;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.TestRedis;
import dev.ratelimit.testing.Waits;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConcurrencyOnRedisTest {
    @Test
    void aServletAndAReactiveInstanceRunThreeOfTwelveAndRefuseNoClientThatTakesTurns() {
        TestRedis redis = TestRedis.shared();
        String yaml = """
                spring.application.name: places-%s
                spring.data.redis: { host: "%s", port: %d }
                ratelimit.store: redis
                ratelimit.policies.work: { limit: [60/h, 3 concurrent], key: api-key, paths: /work/** }
                """.formatted(UUID.randomUUID(), redis.host(), redis.port());
        try (WebApp one = WebApp.with(yaml, Api.class).redis().realTime().start();
                WebApp other = WebApp.with(yaml, Api.class)
                        .redis()
                        .realTime()
                        .reactive()
                        .start()) {
            for (int round = 1; round <= 3; round++) {
                List<CompletableFuture<Reply>> replies = IntStream.range(0, 12)
                        .mapToObj(i -> (i % 2 == 0 ? one : other).sendAsync("GET", "/work/async", "", "X-API-Key", "k"))
                        .toList();
                Waits.eventually()
                        .until(() -> replies.stream()
                                                .filter(CompletableFuture::isDone)
                                                .count()
                                        + running(one, other).count()
                                == 12);

                assertThat(running(one, other)
                                .filter(work -> work.complete("done"))
                                .toList())
                        .hasSize(3);
                assertThat(replies.stream().map(CompletableFuture::join).filter(reply -> reply.status() == 429))
                        .hasSize(9)
                        .allSatisfy(refused -> assertThat(refused.standing()).isEqualTo("3 0 1"));
                long left = 60 - 3L * round;
                Waits.eventually()
                        .until(() -> one.limiter().peek("work", "k").budgets().stream()
                                .map(Budget::remaining)
                                .toList()
                                .equals(List.of(left, 3L)));
            }
            assertThat(IntStream.range(0, 300)
                            .mapToObj(i -> (i % 2 == 0 ? one : other)
                                    .get("/single", "X-API-Key", "k")
                                    .status()))
                    .containsOnly(200);
        }
    }

    private static Stream<CompletableFuture<String>> running(WebApp... instances) {
        return Stream.of(instances)
                .flatMap(app -> app.bean(Api.class).pending.stream())
                .filter(work -> !work.isDone());
    }
}

package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two instances on one Redis. They time usage by their own still clocks, so that nothing refills during a test. */
class SampleOnRedisTest {
    private static RunningSample first;
    private static RunningSample second;

    @BeforeAll
    static void start() {
        String[] arguments = {
            "--spring.profiles.active=redis",
            "--spring.data.redis.host=" + TestRedis.shared().host(),
            "--spring.data.redis.port=" + TestRedis.shared().port(),
            "--ratelimit.namespace=" + UUID.randomUUID(),
            "--ratelimit.redis.clock=client",
            "--ratelimit.redis.timeout=30s",
            "--management.endpoint.ratelimit.access=unrestricted"
        };
        first = new RunningSample(arguments);
        second = new RunningSample(arguments);
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
    }

    @Test
    void togetherTheyAdmitExactlySixty() {
        ExecutorService clients = Executors.newFixedThreadPool(16);
        List<CompletableFuture<Integer>> statuses = IntStream.range(0, 200)
                .mapToObj(i -> i % 2 == 0 ? first : second)
                .map(instance -> CompletableFuture.supplyAsync(
                        () -> instance.get("/v1/messages", "shared").statusCode(), clients))
                .toList();
        clients.shutdown();

        Map<Integer, Long> counts =
                statuses.stream().collect(Collectors.groupingBy(CompletableFuture::join, Collectors.counting()));
        assertThat(counts).isEqualTo(Map.of(200, 60L, 429, 140L));
    }

    @Test
    void theEndpointAndTheScrapeShowRedis() {
        first.get("/v1/messages", "watched");

        await().untilAsserted(() -> assertThat(JsonPath.<Map<String, Object>>read(
                        first.get("/actuator/ratelimit").body(), "$.store"))
                .containsEntry("type", "redis")
                .containsEntry("state", "up")
                .containsEntry("instances", 2));
        assertThat(JsonPath.<Double>read(first.get("/actuator/ratelimit").body(), "$.store.lastMinute.meanBatchSize"))
                .isBetween(1.0, 16.0);
        assertThat(first.get("/actuator/prometheus").body())
                .contains("ratelimit_store_up 1.0", "ratelimit_store_instances 2.0")
                .containsPattern("ratelimit_redis_latency_seconds_count [1-9]")
                .containsPattern("ratelimit_redis_batch_size_count [1-9]");
    }

    @Test
    void anOverrideMadeOnOneReachesTheOther() {
        first.post(
                "/actuator/ratelimit/override",
                "{\"policy\":\"per-key\",\"caller\":\"partner\",\"limit\":\"900/min\"}");

        await().untilAsserted(() -> assertThat(
                        second.get("/v1/messages", "partner").headers().firstValue("RateLimit-Limit"))
                .hasValue("900"));
    }
}

package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.redis.CallListener;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.RedisProcess;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.Order;

class RedisHealthTest {
    /** Is told first, and must not keep the meters and the endpoint from hearing. */
    @Order(0)
    static class BrokenListener implements CallListener {
        final AtomicInteger calls = new AtomicInteger();

        @Override
        public void called(int decisions, long nanos) {
            calls.incrementAndGet();
            throw new IllegalStateException("broken");
        }
    }

    @Test
    void anOutageIsShownEverywhereAndLeavesTheApplicationUp() {
        RedisProcess redis = RedisProcess.start();
        try (redis;
                WebApp app = WebApp.with("""
                ratelimit: { store: redis, redis.timeout: 10s, policies.jobs.limit: 5/day }
                spring.data.redis: { host: 127.0.0.1, port: %d }
                management.endpoints.web.exposure.include: "*"
                management.health.redis.enabled: false
                management.endpoint.health.show-details: always
                management.endpoint.ratelimit: { access: unrestricted, show-callers: always }
                """.formatted(redis.port()), BrokenListener.class)
                        .actuator()
                        .redis()
                        .start()) {
            await().until(() -> app.limiter().storeStatus().up());
            app.limiter().tryAcquire("jobs", "a");
            await().untilAsserted(() -> assertThat(store(app))
                    .extractingByKey("lastMinute")
                    .asString()
                    .contains("calls=1,", "meanBatchSize=1.0"));

            assertThat(app.bean(BrokenListener.class).calls).hasValue(1);

            kill(redis);
            await().until(() -> !app.limiter().storeStatus().up());
            app.limiter().tryAcquire("jobs", "a");

            Map<String, Object> down = Map.of("type", "redis", "state", "down", "outages", 1, "degradedDecisions", 1);
            Reply health = app.get("/actuator/health");
            assertThat(health.status()).isEqualTo(200);
            assertThat(JsonPath.<Map<String, Object>>read(health.body(), "$.components.ratelimit.details"))
                    .containsAllEntriesOf(down);
            assertThat(store(app)).containsAllEntriesOf(down);
            assertThat(app.get("/actuator/prometheus").body())
                    .contains(
                            "ratelimit_store_up 0.0",
                            "ratelimit_store_outages_total 1.0",
                            "ratelimit_store_degraded_decisions_total 1.0",
                            "ratelimit_redis_latency_seconds_count 1",
                            "ratelimit_redis_batch_size_sum 1.0");
            assertThat(post(app, "usage", "\"caller\":\"a\"").body()).contains("\"degraded\":true");
            assertThat(post(app, "reset", "\"caller\":\"a\"").status()).isEqualTo(503);
            assertThat(post(app, "override", "\"mode\":\"off\"").status()).isEqualTo(503);
        }
    }

    private static void kill(RedisProcess redis) {
        redis.close();
    }

    private static Map<String, Object> store(WebApp app) {
        return JsonPath.read(app.get("/actuator/ratelimit").body(), "$.store");
    }

    private static Reply post(WebApp app, String action, String field) {
        return app.send(
                "POST",
                "/actuator/ratelimit/" + action,
                "{\"policy\":\"jobs\"," + field + "}",
                "Content-Type",
                "application/json");
    }
}

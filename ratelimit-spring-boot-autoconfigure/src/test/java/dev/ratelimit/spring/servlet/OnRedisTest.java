package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.TestRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class OnRedisTest {
    private static WebApp start(String namespace, String host, int port, String timeout) {
        return WebApp.with("""
                        spring.application.name: %s
                        spring.data.redis: { host: "%s", port: %d }
                        ratelimit:
                          store: redis
                          redis.timeout: %s
                          key-secret: pepper
                          exempt.paths: /probe
                          retry-jitter: false
                          policies:
                            shared: { limit: 50/day, key: api-key, paths: /shared, algorithm: sliding-log }
                            open:   { limit: 1/day, key: api-key, paths: /open, on-outage: allow }
                            closed: { limit: 9/day, key: user, paths: /closed, on-outage: deny }
                            probes: { limit: 9/day, key: api-key, paths: /probe, on-outage: deny }
                            local:  { limit: 2/day, key: api-key, paths: [/local, /closed] }
                        """.formatted(namespace, host, port, timeout), Api.class)
                .redis()
                .start();
    }

    @Test
    void twoInstancesShareExactLimits() {
        TestRedis redis = TestRedis.shared();
        String namespace = "web-" + UUID.randomUUID();
        try (WebApp one = start(namespace, redis.host(), redis.port(), "30s");
                WebApp other = start(namespace, redis.host(), redis.port(), "30s")) {
            List<CompletableFuture<Reply>> replies = IntStream.range(0, 500)
                    .mapToObj(i -> (i % 2 == 0 ? one : other).sendAsync("GET", "/shared", "", "X-API-Key", "s3cret"))
                    .toList();

            assertThat(replies.stream()
                            .collect(Collectors.groupingBy(reply -> reply.join().status(), Collectors.counting())))
                    .containsOnly(entry(200, 50L), entry(429, 450L));
            assertThat(List.of(one.get("/own").status(), other.get("/own").status()))
                    .containsExactly(200, 429);

            String unkeyed = RateLimiter.builder(MemoryStore.create())
                    .policy(Policy.of("shared", "1/s"))
                    .build()
                    .fingerprint("shared", Caller.of("s3cret"));
            assertThat(redis.commands().keys("*" + namespace + "*"))
                    .anyMatch(key -> key.contains(one.limiter().fingerprint("shared", Caller.of("s3cret"))))
                    .noneMatch(key -> key.contains("s3cret") || key.contains(unkeyed));
        }
    }

    @Test
    void eachPolicyMeetsAnOutageInItsOwnWay() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                WebApp app = start("outage", "127.0.0.1", silent.getLocalPort(), "100ms")) {
            Reply denied = app.get("/closed");

            assertThat(denied.status()).isEqualTo(503);
            assertThat(denied.header("Retry-After")).isEqualTo("1");
            assertThat(denied.remaining()).isNull();
            assertThat(denied.body()).contains("\"rate_limiter_unavailable\"", "\"closed\"");
            assertThat(app.get("/probe", "Authorization", "Bearer x").status()).isEqualTo(200);
            assertThat(app.statuses(3, "/open")).containsOnly(200);
            assertThat(app.statuses(3, "/local")).containsExactly(200, 200, 429);
        }
    }

    @RestController
    static class Api {
        @GetMapping("/*")
        void any() {}

        @GetMapping("/own")
        @RateLimited(limit = "1/h")
        void own() {}
    }
}

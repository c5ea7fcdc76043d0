package dev.ratelimit.spring.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Load;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class OutageOverHttpTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final int port = RedisProcess.freePort();

    @RestController
    static class Api {
        @GetMapping({"/local", "/allow", "/deny"})
        String get() {
            return "ok";
        }
    }

    @Test
    void startsWithoutRedisFollowsOnOutageAndPicksRedisUp() {
        WebApp app = start();
        assertThat(app.statuses(3, "/local")).containsExactly(200, 200, 429);
        assertThat(app.statuses(3, "/allow")).containsExactly(200, 200, 200);
        Reply denied = app.get("/deny");
        assertThat(denied.status()).isEqualTo(503);
        assertThat(denied.header("Retry-After")).isEqualTo("1");
        assertThat(denied.body()).contains("rate_limiter_unavailable");

        fleet.own(RedisProcess.start(port));
        awaitRecovery(app);
        assertThat(app.statuses(3, "/allow")).containsExactly(200, 200, 429);
        assertThat(app.statuses(3, "/deny")).containsExactly(200, 200, 429);
    }

    @Test
    void decidesTheFirstRequestOnRedisAndAnswersInTimeWhenItFreezes() {
        RedisProcess redis = fleet.own(RedisProcess.start(port));
        WebApp app = start();
        assertThat(app.get("/deny").status()).isEqualTo(200);
        assertThat(app.limiter().storeStatus().degradedDecisions()).isZero();

        redis.freeze();
        long began = System.nanoTime();
        List<Integer> statuses = Crowd.run(10, thread -> app.get("/local").status());
        assertThat(Duration.ofNanos(System.nanoTime() - began)).isLessThan(Load.LONGEST_WAIT);
        assertThat(statuses)
                .containsOnly(200, 429)
                .filteredOn(status -> status == 200)
                .hasSize(2);

        redis.thaw();
        awaitRecovery(app);
        assertThat(app.statuses(2, "/deny")).containsExactly(200, 429);
        app.close();
        assertThat(redis.commands().keys("*instances")).isEmpty();
    }

    private static void awaitRecovery(WebApp app) {
        Waits.within(Fleet.RECOVERY).until(() -> app.limiter().storeStatus().up());
    }

    private WebApp start() {
        String yaml = """
                spring.data.redis: { host: 127.0.0.1, port: %d }
                ratelimit:
                  store: redis
                  retry-jitter: false
                  policies:
                    local: { limit: 2/h, key: global, paths: /local }
                    allow: { limit: 2/h, key: global, paths: /allow, on-outage: allow }
                    deny:  { limit: 2/h, key: global, paths: /deny,  on-outage: deny }
                """.formatted(port);
        return fleet.own(WebApp.with(yaml, Api.class).redis().realTime().start());
    }
}

package dev.ratelimit.spring.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.TestRedis;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.Collections;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WorkerBesideWebTest {
    @Test
    void inAnOutageEachHasTheWholeOfThePolicyThatOnlyItUses() {
        TestRedis redis = TestRedis.shared();
        try (TcpProxy network = new TcpProxy(redis.port())) {
            String yaml = """
                    spring.application.name: shared-%s
                    spring.data.redis: { host: 127.0.0.1, port: %d }
                    ratelimit.store: redis
                    ratelimit.policies:
                      mail: { limit: 10/day, key: global }
                      api:  { limit: 10/day, key: api-key, paths: /api }
                      both: { limit: 10/day, algorithm: token-bucket, urls: "http://127.0.0.1/**" }
                    """.formatted(UUID.randomUUID(), network.port());
            try (WebApp web = WebApp.with(yaml).redis().realTime().start();
                    WebApp worker = WebApp.with(yaml + "spring.main.web-application-type: none", Mailer.class)
                            .redis()
                            .realTime()
                            .start()) {
                Waits.within(Duration.ofSeconds(20))
                        .until(() -> web.limiter().storeStatus().instances() == 2
                                && worker.limiter().storeStatus().instances() == 2);
                // Each learns what the other uses with its next heartbeat.
                Waits.pause(Duration.ofSeconds(6));
                network.silent(true);

                assertThat(IntStream.range(0, 12).filter(i -> sends(worker.bean(Mailer.class))))
                        .hasSize(10);
                assertThat(Collections.frequency(web.statuses(12, "/api", "X-API-Key", "k"), 429))
                        .isEqualTo(2);
                assertThat(IntStream.range(0, 12)
                                .filter(i ->
                                        web.limiter().tryAcquire("both", "").allowed()))
                        .hasSize(5);
            }
        }
    }

    private static boolean sends(Mailer mailer) {
        try {
            mailer.send();
            return true;
        } catch (RateLimitExceededException refused) {
            return false;
        }
    }

    static class Mailer {
        @RateLimited("mail")
        void send() {}
    }
}

package example;

import dev.ratelimit.spring.test.AutoConfigureRateLimit;
import dev.ratelimit.spring.test.RateLimitClock;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.test.web.reactive.server.WebTestClient;

@WebFluxTest(Api.class)
@AutoConfigureRateLimit
class LimitedSliceTest {
    @Autowired
    WebTestClient client;

    @Autowired
    RateLimitClock clock;

    @RepeatedTest(2)
    void theThirdRequestWaitsHalfAnHour() {
        helloGets(200);
        helloGets(200);
        helloGets(429);

        clock.advance(Duration.ofMinutes(30));
        helloGets(200);
    }

    private void helloGets(int status) {
        client.get().uri("/hello").exchange().expectStatus().isEqualTo(status);
    }
}

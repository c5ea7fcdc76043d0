package example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.test.AutoConfigureRateLimit;
import dev.ratelimit.spring.test.RateLimitClock;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

@WebMvcTest(Api.class)
@AutoConfigureRateLimit
class LimitedSliceTest {
    @Autowired
    MockMvcTester mvc;

    @Autowired
    RateLimitClock clock;

    @RepeatedTest(2)
    void theThirdRequestWaitsHalfAnHour() {
        assertThat(mvc.get().uri("/hello")).hasStatusOk();
        assertThat(mvc.get().uri("/hello")).hasStatusOk();
        assertThat(mvc.get().uri("/hello")).hasStatus(429);

        clock.advance(Duration.ofMinutes(30));
        assertThat(mvc.get().uri("/hello")).hasStatusOk();
    }
}

package dev.ratelimit.spring.test;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(classes = LimitedMethodTest.Mailer.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
@AutoConfigureRateLimit
class LimitedMethodTest {
    @RepeatedTest(2)
    void eachTestStartsAfreshAndMovesTheClock(@Autowired Mailer mailer, @Autowired RateLimitClock clock) {
        mailer.send();
        assertThatThrownBy(mailer::send).isInstanceOf(RateLimitExceededException.class);

        clock.advance(Duration.ofHours(1));
        mailer.send();
        assertThatThrownBy(mailer::send).isInstanceOf(RateLimitExceededException.class);
    }

    static class Mailer {
        @RateLimited(limit = "1/h")
        void send() {}
    }
}

package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class RefusalLoggerTest {
    private final TestClock clock = new TestClock();
    private final Store store = MemoryStore.create(clock);
    private final RateLimiter limiter = RateLimiter.builder(store)
            .policy(Policy.of("api", "1/day"))
            .eventListener(new RefusalLogger(() -> clock.millis() * 1_000_000))
            .build();
    private final Logger logger = (Logger) LoggerFactory.getLogger("dev.ratelimit.refusals");
    private final ListAppender<ILoggingEvent> lines = new ListAppender<>();

    @BeforeEach
    void listen() {
        lines.start();
        logger.addAppender(lines);
    }

    @AfterEach
    void stop() {
        logger.detachAppender(lines);
        store.close();
    }

    @Test
    void oneCallersFloodTakesALineEveryTenSecondsAndHidesNobody() {
        for (int second = 0; second <= 10; second++) {
            IntStream.range(0, 100).forEach(i -> limiter.tryAcquire("api", "sk_SECRET"));
            clock.advance(Duration.ofSeconds(1));
        }
        limiter.tryAcquire("api", "other", 2);

        String flooder = "Refused fingerprint=" + limiter.fingerprint("api", Caller.of("sk_SECRET"))
                + " policy='api' code=rate_limited limit='1/day'";
        assertThat(lines.list)
                .extracting(ILoggingEvent::getFormattedMessage)
                .containsExactly(
                        flooder,
                        flooder + " unlogged=998",
                        "Refused fingerprint=" + limiter.fingerprint("api", Caller.of("other"))
                                + " policy='api' code=cost_exceeds_limit limit='1/day' unlogged=99");
    }

    @Test
    void inventedCallersGetTenLinesASecond() {
        for (int i = 0; i < 3000; i++) {
            limiter.tryAcquire("api", "invented-" + i, 2);
            clock.advance(Duration.ofMillis(1));
        }

        assertThat(lines.list).hasSize(30);
    }
}

package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Logs;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OutageLogTest {
    @AutoClose
    private final Logs logs = Logs.of(RedisStore.class);

    private final AtomicLong seconds = new AtomicLong();
    private final OutageLog log = new OutageLog("Redis", () -> TimeUnit.SECONDS.toNanos(seconds.get()));

    @Test
    void aLastingOutageIsRepeatedEachMinuteAndSoonerWithANewCause() {
        for (; seconds.get() < 80; seconds.incrementAndGet()) {
            log.failed(new IllegalStateException(seconds.get() < 10 ? "Connection refused" : "WRONGPASS"));
        }
        log.recovered();

        assertThat(logs.lines())
                .containsExactly(
                        "WARNING Redis is unavailable, so policies follow their on-outage: Connection refused",
                        "WARNING Redis is still unavailable after 10 s: WRONGPASS",
                        "WARNING Redis is still unavailable after 70 s: WRONGPASS",
                        "INFO Redis is back after 80000 ms, and limits are exact again");
        assertThat(log.outages()).isEqualTo(1);
    }
}

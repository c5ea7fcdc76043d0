package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.testing.TestClock;
import java.lang.management.ManagementFactory;
import java.time.Clock;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MostRefusedTest {
    private static final Policy POLICY = Policy.of("per-ip", "1/s");

    private final TestClock clock = new TestClock();
    private final MostRefused mostRefused = new MostRefused(clock);

    @Test
    void aFewCallersAreCountedExactlyFromManyThreads() {
        IntStream.range(0, 200_000).parallel().forEach(i -> refuse("10.0.0." + i % 20));

        IntStream.range(0, 20)
                .forEach(i -> assertThat(refusalsOf("10.0.0." + i)).isEqualTo(10_000));
    }

    @Test
    void heavyCallersAreFoundInAFloodThatCameFirst() {
        for (int i = 0; i < 550_000; i++) {
            refuse("one-off-" + i);
            if (i >= 50_000 && i % 5 == 0) {
                refuse("heavy-" + i / 5 % 10);
            }
        }

        assertThat(mostRefused.recent()).hasSize(MostRefused.SEATS);
        IntStream.range(0, 10).forEach(i -> assertThat(refusalsOf("heavy-" + i)).isBetween(9_000L, 10_000L));
    }

    @Test
    void refusalsAddUpOverFifteenMinutesAndThenDropOut() {
        refuse("a");
        clock.advance(Duration.ofMinutes(14));
        refuse("a");
        assertThat(refusalsOf("a")).isEqualTo(2);

        clock.advance(Duration.ofMinutes(1));
        assertThat(refusalsOf("a")).isEqualTo(1);
        refuse("a");
        assertThat(refusalsOf("a")).isEqualTo(2);
    }

    @Test
    void anOutsizeIdIsNotKept() {
        refuse("x".repeat(MostRefused.LONGEST_ID + 1));

        assertThat(mostRefused.recent()).isEmpty();
    }

    @Test
    void countingAFloodAllocatesLessThanAByteARequest() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Traffic traffic = new Traffic(Clock.systemUTC());
        Caller caller = Caller.of("noisy");
        int requests = 1_000_000;

        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < requests; i++) {
            traffic.decided(POLICY, caller, Outcome.REJECTED);
            traffic.decided("GET /v1/messages", Decision.unlimited());
        }

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isBetween(1L, (long) requests);
    }

    private void refuse(String id) {
        mostRefused.count(POLICY, Caller.of(id));
    }

    private long refusalsOf(String id) {
        return mostRefused.recent().stream()
                .filter(seat -> seat.caller().id().equals(id))
                .mapToLong(seat -> seat.refusals().sum())
                .sum();
    }
}

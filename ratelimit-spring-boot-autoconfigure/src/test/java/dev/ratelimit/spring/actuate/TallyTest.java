package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Outcome;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TallyTest {
    private final TestClock clock = new TestClock();
    private final Tally tally = new Tally(clock);

    @Test
    void eachWindowForgetsAtItsOwnAge() {
        count(Outcome.REJECTED, 10);
        clock.advance(Duration.ofSeconds(59));
        count(Outcome.ALLOWED, 30);
        assertRates(0.25, 0.25, 0.25);

        clock.advance(Duration.ofSeconds(1));
        assertRates(0, 0.25, 0.25);
        clock.advance(Duration.ofMinutes(4));
        assertRates(0, 0, 0.25);
        clock.advance(Duration.ofSeconds(599));
        assertRates(0, 0, 0.25);
        clock.advance(Duration.ofSeconds(1));
        assertRates(0, 0, 0);
        assertThat(tally.figures().view()).containsEntry("allowed", 30L).containsEntry("rejected", 10L);
    }

    @Test
    void aLongSilenceLeavesNothingInAnyWindow() {
        count(Outcome.ALLOWED, 10);
        clock.advance(Duration.ofDays(400));
        count(Outcome.REJECTED, 1);

        assertRates(1, 1, 1);
    }

    @Test
    void aClockThatIsSetBackLosesAndFreezesNothing() {
        count(Outcome.REJECTED, 1);
        clock.advance(Duration.ofHours(-1));
        count(Outcome.ALLOWED, 1);
        assertRates(0.5, 0.5, 0.5);

        clock.advance(Duration.ofMinutes(1));
        assertRates(0, 0.5, 0.5);
    }

    @Test
    void shadowRefusalsHaveARateOfTheirOwn() {
        count(Outcome.SHADOW_REJECTED, 1);
        count(Outcome.DELAYED, 3);

        assertRates(0, 0, 0);
        assertThat(tally.figures().view())
                .containsEntry("shadowRejectionRate", Map.of("1m", 0.25, "5m", 0.25, "15m", 0.25));
    }

    @Test
    void theHistoryHasEachStepOldestFirst() {
        count(Outcome.ALLOWED, 3);
        clock.advance(Duration.ofSeconds(10));
        count(Outcome.ALLOWED, 2);

        assertThat(tally.figures().history(Duration.ofSeconds(20)).get("allowed"))
                .containsExactly(0, 3, 0, 2);
    }

    @Test
    void threadsThatCrossStepsTogetherLoseNoCount() {
        IntStream.range(0, 100_000).parallel().forEach(i -> {
            tally.count(Outcome.ALLOWED);
            if (i % 1000 == 0) {
                clock.advance(RollingCounters.STEP);
            }
        });

        assertThat(LongStream.of(tally.figures().history(RollingCounters.MEMORY).get("allowed"))
                        .sum())
                .isEqualTo(100_000);
    }

    @Test
    void routesPastTheCapShareOneTally() {
        Traffic traffic = new Traffic(clock);
        IntStream.range(0, Traffic.MAX_ROUTES + 50).forEach(i -> traffic.decided("GET /" + i, Decision.unlimited()));
        traffic.decided("GET /0", Decision.unlimited());

        assertThat(traffic.byRoute()).hasSize(Traffic.MAX_ROUTES + 1);
        assertThat(traffic.byRoute().get(Traffic.OTHER_ROUTES).figures().view()).containsEntry("allowed", 50L);
        assertThat(traffic.byRoute().get("GET /0").figures().view()).containsEntry("allowed", 2L);
    }

    private void count(Outcome outcome, int times) {
        IntStream.range(0, times).forEach(i -> tally.count(outcome));
    }

    private void assertRates(double one, double five, double fifteen) {
        assertThat(tally.figures().view())
                .containsEntry("rejectionRate", Map.of("1m", one, "5m", five, "15m", fifteen));
    }
}

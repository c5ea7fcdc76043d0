package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.text.Durations;
import dev.ratelimit.text.PeriodUnit;
import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({
        "0, PT0S",
        "500ms, PT0.5S",
        "1_500 MS, PT1.5S",
        "30 seconds, PT30S",
        "15m, PT15M",
        "' 15 Minutes ', PT15M",
        "2hrs, PT2H",
        "1 day, P1D",
        "2w, P14D",
        "366d, P366D",
        "PT1H30M, PT90M",
        "pt0.5s, PT0.5S"
    })
    void readsADurationAsPeopleTypeIt(String typed, Duration expected) {
        assertThat(Durations.parse(typed)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "60, 'needs a unit, such as 60s or 60ms'",
        "'', a whole number and a unit",
        "-5s, a whole number and a unit",
        "1.5s, a whole number and a unit",
        "1h30m, a whole number and a unit",
        "5 years, is not a unit",
        "367d, between 0 and 366 days",
        "99999999999999999999months, between 0 and 366 days",
        "PT-1S, between 0 and 366 days",
        "PT, is not a duration"
    })
    void saysWhatIsWrong(String typed, String problem) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Durations.parse(typed))
                .withMessageStartingWith("'" + typed + "' is not a duration")
                .withMessageContaining(problem);
    }

    @Property(seed = "1", tries = 100)
    void readsThePeriodOfALimit(@ForAll @LongRange(min = 10, max = 11) long count, @ForAll PeriodUnit unit) {
        String period = unit.format(count);
        assertThat(Durations.parse(period))
                .isEqualTo(Limit.parse("1/" + period).period())
                .isEqualTo(unit.length.multipliedBy(count));
    }

    @Property(seed = "1", tries = 200)
    void readsMillisecondsAndTheIsoFormAlike(@ForAll @LongRange(max = 366 * 86_400_000L) long millis) {
        Duration duration = Duration.ofMillis(millis);
        assertThat(Durations.parse(millis + "ms")).isEqualTo(duration);
        assertThat(Durations.parse(duration.toString())).isEqualTo(duration);
    }
}

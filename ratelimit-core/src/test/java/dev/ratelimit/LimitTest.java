package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.text.PeriodUnit;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "60/min                      | 60/min",
                "' 60 / MIN '                | 60/min",
                "60\u00a0/\u00a0min          | 60/min",
                "60/m                        | 60/min",
                "60/M                        | 60/min",
                "60/60s                      | 60/min",
                "100 per minute              | 100/min",
                "100 requests per 2 Minutes  | 100/2m",
                "100r/s                      | 100/s",
                "5 tokens/sec                | 5/s",
                "5/15m                       | 5/15m",
                "5/15mins                    | 5/15m",
                "1/10ms                      | 1/10ms",
                "1/1500 milliseconds         | 1/1500ms",
                "1000/hr                     | 1000/h",
                "1 000/hour                  | 1000/h",
                "10_000/day                  | 10000/day",
                "1/24h                       | 1/day",
                "1/7d                        | 1/week",
                "1/31days                    | 1/31d",
                "1/366d                      | 1/366d",
                "1/mo                        | 1/month",
                "1 per 3 months              | 1/3months",
                "1_000_000_000_000/s         | 1000000000000/s",
                "10/s burst 50               | 10/s burst 50",
                "10/s, Burst 5               | 10/s burst 5",
                "10/s burst 10               | 10/s"
            })
    void readsALimitAsPeopleTypeIt(String typed, String canonical) {
        assertThat(Limit.parse(typed)).hasToString(canonical).isEqualTo(Limit.parse(canonical));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''                      | such as 60/min",
                "60                      | such as 60/min",
                "/min                    | such as 60/min",
                "-1/min                  | such as 60/min",
                "1.5/s                   | whole tokens",
                "1/0.5s                  | whole tokens",
                "10/s 100/min            | such as 60/min",
                "10/s,                   | such as 60/min",
                "60/                     | needs a unit",
                "60/60                   | needs a unit",
                "60/fortnight            | is not a unit",
                "1,000/min               | write thousands as 1000",
                "1.000/min               | write thousands as 1000",
                "0/s                     | between 1 and 1_000_000_000_000",
                "1000000000001/s         | between 1 and 1_000_000_000_000",
                "18446744073709551617/s  | between 1 and 1_000_000_000_000",
                "1/9ms                   | between 10 ms and 366 days",
                "1/0s                    | between 10 ms and 366 days",
                "1/367d                  | between 10 ms and 366 days",
                "1/99999999999999999999w | between 10 ms and 366 days",
                "1/13months              | between 1 and 12 months",
                "5/month burst 9         | has no burst",
                "5/s burst 0             | the burst must be between",
                "1/day burst 3654        | over ten years",
                "10/s, 100/min           | several limits"
            })
    void saysWhatIsWrong(String typed, String problem) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Limit.parse(typed))
                .withMessageStartingWith("'" + typed + "'")
                .withMessageContaining(problem);
    }

    @Test
    void readsSeveralLimitsFromOneTextOrMany() {
        assertThat(Limit.parseAll("10/s burst 20, 100/min", "1_000_000/month"))
                .containsExactly(
                        Limit.of(10, Duration.ofSeconds(1)).withBurst(20),
                        Limit.of(100, Duration.ofMinutes(1)),
                        Limit.perMonth(1_000_000));
    }

    @Test
    void aMonthIsNotThirtyOneDays() {
        assertThat(Limit.parse("1/month")).isNotEqualTo(Limit.parse("1/31d"));
    }

    @Test
    void aPeriodIsWholeMilliseconds() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Limit.of(1, Duration.ofNanos(10_500_000)))
                .withMessageContaining("whole milliseconds");
    }

    @Test
    void anErrorQuotesLongTextShortAndOnOneLine() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Limit.parse("1\n".repeat(5000)))
                .withMessage("'" + "1?".repeat(50) + "...' is longer than 1000 characters");
    }

    @Property(seed = "1", tries = 300)
    void readsWhatItWrites(
            @ForAll @LongRange(min = 1, max = Limit.MAX_TOKENS) long tokens,
            @ForAll @LongRange(min = 10, max = 366 * 86_400_000L) long millis,
            @ForAll @LongRange(min = 1, max = Limit.MAX_TOKENS) long burst,
            @ForAll PeriodUnit unit) {
        long unitMillis = unit.length.toMillis();
        Limit limit = Limit.of(tokens, Duration.ofMillis(Math.max(1, millis / unitMillis) * unitMillis))
                .withBurst(Math.min(burst, 9 * tokens));
        assertThat(Limit.parse(limit.toString())).isEqualTo(limit);
        assertThat(Limit.parse(" " + limit.toString().toUpperCase(Locale.ROOT).replace("/", " per ")))
                .isEqualTo(limit);
    }

    @Property(seed = "1", tries = 500)
    void aTypoGivesALimitInRangeOrAnErrorThatQuotesIt(
            @ForAll @LongRange(max = 19) long position,
            @ForAll @StringLength(max = 3) @Chars({'0', '9', '_', ',', '.', '/', ' ', '-', 'm', 's', 'd'})
                    String typo) {
        String typed = new StringBuilder("100/15m burst 20000")
                .replace((int) position, (int) position + 1, typo)
                .toString();
        List<Limit> limits;
        try {
            limits = Limit.parseAll(typed);
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageStartingWith("'" + typed + "' is not a limit: ");
            return;
        }
        assertThat(limits).singleElement().satisfies(limit -> {
            assertThat(limit.capacity()).isBetween(1L, Limit.MAX_TOKENS);
            assertThat(limit.period()).isBetween(Duration.ofMillis(10), Duration.ofDays(366));
        });
    }
}

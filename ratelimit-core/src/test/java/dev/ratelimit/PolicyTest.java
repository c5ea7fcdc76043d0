package dev.ratelimit;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.entry;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class PolicyTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private static Policy.Builder api() {
        return Policy.named("api").limit("5/min");
    }

    static Stream<Arguments> mistakes() {
        String[] seventeen =
                IntStream.rangeClosed(1, 17).mapToObj(n -> "1/" + n + "s").toArray(String[]::new);
        return Stream.of(
                mistake("name", "empty", () -> Policy.named(" ").limit("5/min")),
                mistake("limit", "missing", () -> Policy.named("api")),
                mistake("limit", "empty", () -> api().limit()),
                mistake("limit", "'5/mim' is not a limit", () -> api().limit("5/mim")),
                mistake("limit", "not a limit", () -> api().limit("unlimited")),
                mistake("limit", "same period", () -> api().limit("5/min", "9/60s")),
                mistake("limit", "more than 16", () -> api().limit(seventeen)),
                mistake("limit", "has a burst", () -> api().limit("5/s burst 9").algorithm(LEAKY_BUCKET)),
                mistake(
                        "limit",
                        "use sliding-window",
                        () -> api().limit("100_001/h").algorithm(SLIDING_LOG)),
                mistake("plans.pro", "not a limit", () -> api().plan("pro", "lots")),
                mistake("plans.pro", "not a limit", () -> api().plan("pro", "unlimited", "5/s")),
                mistake(
                        "plans.pro",
                        "has a burst",
                        () -> api().plan("pro", "5/s burst 9").algorithm(FIXED_WINDOW)),
                mistake(
                        "plans.PRO",
                        "given twice",
                        () -> api().plan("pro", "9/s").plan("PRO", "8/s")),
                mistake("plans", "global policy", () -> api().plan("pro", "9/s").global()),
                mistake("max-wait", "cannot queue", () -> api().maxWait(MINUTE).algorithm(SLIDING_WINDOW)),
                mistake("max-wait", "between 0 and 366", () -> api().maxWait(MINUTE.negated())),
                mistake("ban", "between 0 and 366", () -> api().ban(Duration.ofDays(367))),
                mistake("ban", "lock out everyone", () -> api().ban(MINUTE).global()),
                mistake(
                        "zone",
                        "no limit follows the calendar",
                        () -> api().limit("5/day").zone(BERLIN)),
                mistake(
                        "zone",
                        "no limit follows",
                        () -> api().algorithm(FIXED_WINDOW).zone(BERLIN)));
    }

    private static Arguments mistake(String setting, String problem, Supplier<Policy.Builder> policy) {
        return arguments(setting, problem, policy);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("mistakes")
    void namesTheSettingThatCannotBeEnforced(String setting, String problem, Supplier<Policy.Builder> policy) {
        assertThatExceptionOfType(InvalidPolicyException.class)
                .isThrownBy(() -> policy.get().build())
                .withMessageContaining(problem)
                .extracting(InvalidPolicyException::setting)
                .isEqualTo(setting);
    }

    @Test
    void aMonthNeedsNoSlidingLogAndGivesAZoneItsMeaningEvenInAPlan() {
        Policy policy = api().algorithm(SLIDING_LOG)
                .plan("pro", "5_000_000/month")
                .zone(BERLIN)
                .build();
        assertThat(policy.plans()).containsExactly(entry("pro", List.of(Limit.perMonth(5_000_000))));
    }

    @ParameterizedTest
    @CsvSource({"per-key, perkey", "perKey, perkey", "PER_KEY, perkey", "GET /a-b, GET /a-b"})
    void namesCompareAsPropertyNamesDoButRoutesDoNot(String name, String id) {
        assertThat(Policy.of(name, "1/s").id()).isEqualTo(id);
    }
}

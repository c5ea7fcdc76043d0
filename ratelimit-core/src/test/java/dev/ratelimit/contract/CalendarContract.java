package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;

import dev.ratelimit.Algorithm;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Months, and days in a zone. */
interface CalendarContract extends Contract {
    @EveryAlgorithm
    default void aMonthIsACalendarWindowWhateverTheAlgorithm(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "1_000_000/month");
        t.at("2030-01-31T00:00:00Z").reserve(1_000_000).heldFor("0s").left(0).wholeIn("1d");
        t.after("1d -1us").reserve(1).refusedFor("1us");
        t.after("1us").ask(1_000_000).admitted().wholeIn("28d");
    }

    @ParameterizedTest
    @CsvSource({
        "1/month,    UTC,                 2032-02-01T00:00:00Z, 29d",
        "1/month,    UTC,                 2100-02-01T00:00:00Z, 28d",
        "1/month,    UTC,                 2030-12-01T00:00:00Z, 31d",
        "1/month,    America/New_York,    2030-03-01T05:00:00Z, 31d -1h",
        "1/month,    Asia/Kathmandu,      2030-03-31T18:15:00Z, 30d",
        "1/3months,  UTC,                 2032-01-01T00:00:00Z, 91d",
        "1/12months, UTC,                 2032-01-01T00:00:00Z, 366d",
        "1/week,     Europe/Berlin,       2030-03-24T23:00:00Z, 7d -1h",
        "1/day,      Europe/Berlin,       2030-03-30T23:00:00Z, 23h",
        "1/day,      Europe/Berlin,       2030-10-26T22:00:00Z, 25h",
        "1/day,      Australia/Lord_Howe, 2023-09-30T13:30:00Z, 23.5h",
        // A day whose midnight is skipped, and one whose first hour comes twice.
        "1/day,      America/Sao_Paulo,   2018-11-04T03:00:00Z, 23h",
        "1/day,      America/Havana,      2023-11-05T04:00:00Z, 25h"
    })
    default void aCalendarWindowRunsFromMidnightToMidnight(String limit, ZoneId zone, String start, String length) {
        Timeline t = timeline(api(FIXED_WINDOW, limit).zone(zone));
        t.at(start).after("-1us").ask(1).admitted().wholeIn("1us");
        t.after("1us").ask(1).admitted().wholeIn(length);
        t.ask(1).refusedFor(length);
        t.after(length + " -1us").ask(1).refusedFor("1us");
        t.after("1us").ask(1).admitted();
    }

    @Test
    default void slidingWindowWeighsByTheLengthOfAShortDay() {
        Timeline t = timeline(api(SLIDING_WINDOW, "46/day").zone(ZoneId.of("Europe/Berlin")));
        t.at("2030-03-30T22:00:00Z").ask(46).admitted().wholeIn("24h");
        t.ask(2).refusedFor("2h");
        t.after("11h").hasLeft(20);
    }

    @Test
    default void aClockThatStepsBackIntoLastMonthKeepsThisMonthsCount() {
        Timeline t = timeline(FIXED_WINDOW, "2/month");
        t.at("2030-02-01T00:00:01Z").ask(1).admitted();
        t.after("-5s").ask(1).admitted().left(0);
        t.ask(1).refusedFor("28d 4s");
    }

    @Test
    default void aBurstLimitAndAMonthlyQuotaAreOnePolicy() {
        Timeline t = timeline(TOKEN_BUCKET, "10/s", "25/month");
        t.ask(10).admitted().by("api", "10/s");
        t.ask(1).refusedFor("100ms").by("api", "10/s");
        t.after("1s").ask(10).admitted();
        t.after("1s").ask(4).admitted().left(1).by("api", "25/month");
        t.ask(2).refusedFor("31d -2s").by("api", "25/month");
    }
}

package dev.ratelimit.spring.test.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.test.AutoConfigureRateLimit;
import dev.ratelimit.spring.test.RateLimitClock;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** What the annotation promises in any kind of test. */
@AutoConfigureRateLimit
abstract class LimitsAreOn {
    @Autowired
    MockMvcTester mvc;

    @Autowired
    RateLimitClock clock;

    @Autowired
    RateLimiter limiter;

    @Test
    void aBudgetRefillsOnlyAsTheTestMovesTheClock() {
        assertThat(mvc.get().uri("/quote")).hasStatusOk().hasHeader("RateLimit-Remaining", "1");
        assertThat(mvc.get().uri("/quote")).hasStatusOk();
        assertThat(mvc.get().uri("/quote")).hasStatus(429).hasHeader("Retry-After", "30");

        clock.advance(Duration.ofMillis(29_999));
        assertThat(mvc.get().uri("/quote")).hasStatus(429);

        clock.advance(Duration.ofMillis(1));
        assertThat(mvc.get().uri("/quote")).hasStatusOk();
    }

    @Test
    void theApplicationKeepsItsOwnClock() {
        clock.advance(Duration.ofDays(1));

        assertThat(mvc.get().uri("/quote")).hasBodyTextEqualTo("1970-01-01T00:00:00Z");
    }

    @Test
    void theInjectedLimiterRefusesUntilTheCalendarTurns() {
        clock.set(Instant.parse("2024-02-29T23:59:00Z"));
        assertThat(mvc.post().uri("/pay")).hasStatusOk();
        assertThat(mvc.post().uri("/pay")).hasStatus(429).hasHeader("Retry-After", "60");

        clock.advance(Duration.ofMinutes(1));
        assertThat(mvc.post().uri("/pay")).hasStatusOk();
    }

    @Test
    void anOverrideLapsesByTheSameClock() {
        limiter.overrides().setLimit("per-key", Limit.parseAll("99/min"), Duration.ofHours(1));
        assertThat(limiter.overrides().list()).hasSize(1);

        clock.advance(Duration.ofHours(1));
        assertThat(limiter.overrides().list()).isEmpty();
    }

    @RepeatedTest(2)
    void eachTestStartsAfresh() {
        assertThat(clock.instant()).isEqualTo("2030-01-01T00:00:00Z");
        assertThat(mvc.get().uri("/v1/report")).hasStatusOk().hasHeader("RateLimit-Limit", "10");
        assertThat(mvc.get().uri("/v1/report")).hasStatus(429);

        limiter.overrides().setLimit("per-key", Limit.parseAll("20/min"), null);
        clock.advance(Duration.ofSeconds(1));
    }
}

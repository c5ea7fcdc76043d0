package dev.ratelimit.spring.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class RetryAfterTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120                            | PT2M
            1.5                            | PT1.5S
            99999999999999999999999        | PT1H
            -5                             | PT0S
            soon                           | PT0S
            Sun, 06 Nov 1994 08:50:07 GMT  | PT30S
            Sun, 06 Nov 1994 08:00:00 GMT  | PT0S
            Mon, 07 Nov 1994 08:00:00 GMT  | PT1H
            """)
    void isReadAsSecondsOrAsADateByThePartnersClock(String text, Duration expected) {
        HttpHeaders headers = new HttpHeaders();
        headers.set(HttpHeaders.DATE, "Sun, 06 Nov 1994 08:49:37 GMT");
        headers.set(HttpHeaders.RETRY_AFTER, text);

        assertThat(RetryAfter.in(headers)).isEqualTo(expected);
    }

    @Test
    void aDateGoesByOurClockIfThePartnerGivesNone() {
        HttpHeaders headers = new HttpHeaders();
        headers.setZonedDateTime(
                HttpHeaders.RETRY_AFTER, ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(1));

        assertThat(RetryAfter.in(headers)).isBetween(Duration.ofSeconds(55), Duration.ofSeconds(60));
    }
}

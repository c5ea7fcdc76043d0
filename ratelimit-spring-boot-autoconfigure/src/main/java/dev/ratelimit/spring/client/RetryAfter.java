package dev.ratelimit.spring.client;

import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Reads how long a partner asks its client to stay away. */
final class RetryAfter {
    /** A partner's mistake must not stop all calls for days. */
    private static final Duration LONGEST = Duration.ofHours(1);

    private RetryAfter() {}

    /** Zero without a header that can be read. A date is measured from the response's own, as the clocks may differ. */
    static Duration in(HttpHeaders headers) {
        String text = Objects.requireNonNullElse(headers.getFirst(HttpHeaders.RETRY_AFTER), "")
                .strip();
        Duration asked;
        if (text.matches("\\d+(\\.\\d+)?")) {
            asked = Duration.ofMillis((long) Math.ceil(Double.parseDouble(text) * 1000));
        } else {
            Instant now = Objects.requireNonNullElseGet(date(headers, HttpHeaders.DATE), Instant::now);
            asked = Duration.between(now, Objects.requireNonNullElse(date(headers, HttpHeaders.RETRY_AFTER), now));
        }
        return asked.isNegative() ? Duration.ZERO : Collections.min(List.of(asked, LONGEST));
    }

    private static @Nullable Instant date(HttpHeaders headers, String name) {
        try {
            ZonedDateTime date = headers.getFirstZonedDateTime(name);
            return date == null ? null : date.toInstant();
        } catch (IllegalArgumentException noDate) {
            return null;
        }
    }
}

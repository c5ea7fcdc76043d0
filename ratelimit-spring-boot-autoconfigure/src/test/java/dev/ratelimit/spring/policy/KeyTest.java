package dev.ratelimit.spring.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyTest {
    @Test
    void whatAnyWayOfIgnoringCaseEquatesIsOneName() {
        for (int c = 0; c <= Character.MAX_CODE_POINT; c++) {
            if (Character.isLowerCase(c) || Character.isUpperCase(c) || Character.isTitleCase(c)) {
                String name = "a" + Character.toString(c);
                assertThat(Stream.of(
                                        name.toLowerCase(Locale.ROOT),
                                        name.toUpperCase(Locale.ROOT),
                                        "a" + Character.toString(Character.toLowerCase(c)),
                                        "a" + Character.toString(Character.toUpperCase(c)),
                                        Key.fold(name))
                                .map(Key::fold))
                        .as("U+%04X", c)
                        .containsOnly(Key.fold(name));
            }
        }
        assertThat(Key.fold("José")).isEqualTo("josé");
    }
}

package dev.ratelimit.spring.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The targets of {@code scripts/fuzz}. Jazzer finds their methods by name. */
public final class Fuzzers {
    private Fuzzers() {}

    /** A parser either gives a clear error, or a result that reads back as itself. */
    public static final class Limits {
        private Limits() {}

        public static void fuzzerTestOneInput(byte[] input) {
            String text = new String(input, StandardCharsets.UTF_8);
            readsBack(
                    text,
                    written -> Limit.parseAll(written),
                    limits -> limits.stream().map(Limit::toString).collect(Collectors.joining(",")));
            readsBack(text, Durations::parse, Duration::toString);
        }

        private static <T> void readsBack(String text, Function<String, T> parser, Function<T, String> printer) {
            T parsed;
            try {
                parsed = parser.apply(text);
            } catch (IllegalArgumentException e) {
                assertThat(e.getMessage()).startsWith(Names.quote(text)).doesNotContain("\n", "\r");
                return;
            }
            assertThat(parser.apply(printer.apply(parsed))).isEqualTo(parsed);
        }
    }

    public static final class ForwardedHeaders {
        private ForwardedHeaders() {}

        public static void fuzzerTestOneInput(byte[] input) {
            ClientAddressesTest.checkForgery(new String(input, StandardCharsets.ISO_8859_1));
        }
    }
}

package dev.ratelimit.spring.actuate;

import java.util.regex.Pattern;

/** Pages are lines of fields with tabs between them, so no name may bring a separator of its own. */
final class PageText {
    private static final Pattern SEPARATORS = Pattern.compile("[\\v\\p{Cntrl}]");

    private PageText() {}

    static String field(String text) {
        return SEPARATORS.matcher(text).replaceAll(" ");
    }
}

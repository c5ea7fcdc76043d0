package dev.ratelimit.text;

import java.util.Locale;

/** Spells names as Spring spells property names, and quotes them for messages. */
public final class Names {
    private Names() {}

    /**
     * Gives {@code per-key}, {@code perKey} and {@code PER_KEY} one spelling. A name with any other punctuation, such
     * as a route, is kept as it is, since {@code /a-b} and {@code /ab} are different routes.
     */
    public static String canonical(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c != '-' && c != '_' && !Character.isLetterOrDigit(c)) {
                return name;
            }
        }
        return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    /** A constant as configuration spells it, such as {@code token-bucket}. */
    public static String dashed(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Quotes text from outside for a message: shortened, and on one line. */
    public static String quote(String text) {
        String shortened = text.length() > 100 ? text.substring(0, 100) + "..." : text;
        return "'" + shortened.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?") + "'";
    }
}

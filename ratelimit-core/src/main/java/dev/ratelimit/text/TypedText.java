package dev.ratelimit.text;

import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Pattern;

/** What limits and durations have in common as people type them. */
public final class TypedText {
    private static final long OUT_OF_RANGE = 1_000_000_000_001L;
    private static final int MAX_LENGTH = 1000;
    private static final Pattern SPACE = Pattern.compile("[\\s\\p{Z}]+");

    private TypedText() {}

    public static String squeeze(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(Names.quote(text) + " is longer than " + MAX_LENGTH + " characters");
        }
        return SPACE.matcher(text).replaceAll("").toLowerCase(Locale.ROOT);
    }

    /** A number too large for any setting becomes the first that is out of range, so that it gets that message. */
    public static long number(String digits) {
        return new BigInteger(digits.replace("_", ""))
                .min(BigInteger.valueOf(OUT_OF_RANGE))
                .longValue();
    }
}

package dev.ratelimit.spring.policy;

import java.math.BigInteger;
import java.util.UUID;
import java.util.regex.Pattern;
import org.springframework.util.NumberUtils;

/**
 * Spring binds {@code 42}, {@code 042} and {@code 0x2A} to one id, so they must be one budget. Likewise a UUID's case.
 */
public final class PathIds {
    private static final Pattern MAY_BE_NUMBER =
            Pattern.compile("[\\p{javaWhitespace}+-]*+(#.*|[\\p{Nd}\\p{javaWhitespace}]++([xX].*)?)", Pattern.DOTALL);
    private static final Pattern MAY_BE_UUID = Pattern.compile("([^-]++-){4}[^-]++");

    private PathIds() {}

    public static boolean mayBeId(String value) {
        return MAY_BE_NUMBER.matcher(value).matches()
                || MAY_BE_UUID.matcher(value).matches();
    }

    public static String canonical(String value) {
        try {
            if (MAY_BE_UUID.matcher(value).matches()) {
                return UUID.fromString(value.trim()).toString();
            }
            return MAY_BE_NUMBER.matcher(value).matches()
                    ? NumberUtils.parseNumber(value, BigInteger.class).toString()
                    : value;
        } catch (IllegalArgumentException justText) {
            return value;
        }
    }
}

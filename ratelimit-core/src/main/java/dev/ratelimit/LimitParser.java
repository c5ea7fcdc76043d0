package dev.ratelimit;

import dev.ratelimit.text.Names;
import dev.ratelimit.text.PeriodUnit;
import dev.ratelimit.text.TypedText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads limits as people type them. */
final class LimitParser {
    private static final Pattern THOUSANDS_SEPARATOR = Pattern.compile("\\d[,.']\\d{3}(?!\\d)");
    private static final Pattern BETWEEN_LIMITS = Pattern.compile(",(?!burst)");
    private static final Pattern LIMIT = Pattern.compile("(?<tokens>\\d[\\d_]*)(?:r|reqs?|requests?|calls?|tokens?)?"
            + "(?:/|per)(?<count>\\d[\\d_]*)?(?<unit>[a-z]*?)(?:,?burst(?<burst>\\d[\\d_]*))?");

    private static final Pattern CONCURRENT = Pattern.compile("(\\d[\\d_]*)concurrent(?:reqs?|requests?|calls?)?");

    private LimitParser() {}

    static List<Limit> parse(String text) {
        String squeezed = TypedText.squeeze(text);
        try {
            List<Limit> limits = new ArrayList<>();
            for (String one : BETWEEN_LIMITS.split(squeezed, -1)) {
                limits.add(parseOne(one, squeezed));
            }
            return List.copyOf(limits);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(Names.quote(text) + " is not a limit: " + e.getMessage(), e);
        }
    }

    private static Limit parseOne(String one, String whole) {
        Matcher concurrent = CONCURRENT.matcher(one);
        if (concurrent.matches()) {
            return Limit.concurrent(TypedText.number(concurrent.group(1)));
        }
        Matcher matcher = LIMIT.matcher(one);
        if (!matcher.matches()) {
            throw new IllegalArgumentException(
                    THOUSANDS_SEPARATOR.matcher(whole).find()
                            ? "write thousands as 1000 or 1_000, and put commas only between limits"
                            : "write whole tokens and a period, such as 60/min, 5/15m or 10/s burst 50, or 3 concurrent");
        }
        if (matcher.group("unit").isEmpty()) {
            throw new IllegalArgumentException("the period needs a unit, such as 60/min or 100/30s");
        }
        long tokens = TypedText.number(matcher.group("tokens"));
        long count = matcher.group("count") == null ? 1 : TypedText.number(matcher.group("count"));
        PeriodUnit unit = PeriodUnit.parse(matcher.group("unit"));
        Limit limit = unit == PeriodUnit.MONTH
                ? Limit.perMonths(tokens, count)
                : Limit.of(tokens, unit.length.multipliedBy(count));
        return matcher.group("burst") == null ? limit : limit.withBurst(TypedText.number(matcher.group("burst")));
    }
}

package dev.ratelimit.spring.http;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Refusal;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Duration;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;

/** Writes the headers that tell a caller where it stands. */
final class LimitHeaders {
    /** An admitted request's own place is free again when its response ends, so a rate tells its caller more. */
    private static final Comparator<Budget> RATES_FIRST = Comparator.<Budget, Boolean>comparing(
                    budget -> budget.limit().isConcurrent())
            .thenComparingLong(Budget::remaining);

    private final HeaderStyle style;
    private final List<String> names;
    private final Set<String> owned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final String exposed;
    private final Clock clock;

    LimitHeaders(HeaderStyle style, Clock clock) {
        this.style = style;
        this.names = style.headerNames();
        this.exposed = Stream.concat(names.stream(), Stream.of(HttpHeaders.RETRY_AFTER))
                .collect(Collectors.joining(", "));
        this.clock = clock;
        owned.addAll(names);
        if (style == HeaderStyle.STANDARD || style == HeaderStyle.STRUCTURED) {
            // They are two drafts of one standard, and clients read them together.
            owned.addAll(HeaderStyle.STANDARD.headerNames());
            owned.addAll(HeaderStyle.STRUCTURED.headerNames());
        }
    }

    /** Whole seconds, rounded up so that a caller who waits them is not early. */
    static long seconds(Duration duration) {
        return Math.max(1, duration.getSeconds() + (duration.getNano() > 0 ? 1 : 0));
    }

    /** Returns whether the decision has a limit to show. */
    boolean write(Decision decision, ResponseHeaders response) {
        return write(decision, decision.allowed(), response);
    }

    /** A look at an {@code admitted} request's budgets may say that one more request would be refused. */
    boolean write(Decision decision, boolean admitted, ResponseHeaders response) {
        Budget budget = decision.budget();
        if (admitted
                && budget != null
                && (!decision.allowed()
                        || !isShown(budget, true)
                        || budget.limit().isConcurrent())) {
            budget = decision.budgets().stream()
                    .filter(other -> isShown(other, true))
                    .min(RATES_FIRST)
                    .orElse(null);
        }
        if (budget == null || !isShown(budget, admitted)) {
            return false;
        }
        Duration reset =
                !admitted && budget.refusal() == Refusal.RATE_LIMITED ? budget.retryAfter() : budget.resetAfter();
        if (style == HeaderStyle.STRUCTURED) {
            writeStructured(decision, admitted, budget, seconds(reset), response);
        } else if (style != HeaderStyle.NONE) {
            long resetSeconds = style == HeaderStyle.LEGACY ? epochSeconds(budget, reset) : seconds(reset);
            response.set(names.get(0), Long.toString(budget.capacity()));
            response.set(names.get(1), Long.toString(budget.remaining()));
            response.set(names.get(2), Long.toString(resetSeconds));
        }
        return true;
    }

    /** Takes back what was written. */
    void clear(ResponseHeaders response) {
        owned.forEach(response::remove);
    }

    /** Whether a header of this name, as from an upstream service, would be taken for one of ours. */
    boolean owns(String name) {
        return owned.contains(name);
    }

    /** Lets scripts on the origins that the application allows read the headers. */
    void expose(ResponseHeaders response) {
        if (!response.get(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS).contains(exposed)) {
            response.add(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
        }
    }

    /**
     * The reset was measured a moment ago, by the store's clock. A window that ends on a whole second would, rounded
     * up, seem to end on that second in one response and on the next in another.
     */
    private long epochSeconds(Budget budget, Duration reset) {
        Duration sinceEpoch = reset.plusMillis(clock.millis());
        boolean onWholeSecond = budget.algorithm() == Algorithm.FIXED_WINDOW
                && budget.limit().period().toMillis() % 1000 == 0
                && !budget.banned();
        return onWholeSecond ? sinceEpoch.plusMillis(500).toSeconds() : seconds(sinceEpoch);
    }

    /**
     * A global budget would tell a caller how much traffic everyone else makes, and a budget of failures is no limit on
     * its requests. Both are shown only when they refuse.
     */
    private static boolean isShown(Budget budget, boolean admitted) {
        boolean callersOwn =
                !budget.policy().isGlobal() && !budget.policy().count().countsFailures();
        return !budget.shadow()
                && budget.refusal() != Refusal.RATE_LIMITER_UNAVAILABLE
                && (callersOwn || (!admitted && budget.refusal() != null));
    }

    private static void writeStructured(
            Decision decision, boolean admitted, Budget described, long resetSeconds, ResponseHeaders response) {
        StringJoiner policies = new StringJoiner(", ").add(quota(described, decision));
        StringJoiner standings = new StringJoiner(", ")
                .add(left(described, decision) + (described.limit().isConcurrent() ? "" : ";t=" + resetSeconds));
        for (Budget budget : decision.budgets()) {
            if (isShown(budget, admitted) && !budget.equals(described)) {
                policies.add(quota(budget, decision));
                if (budget.limit().isConcurrent()) {
                    standings.add(left(budget, decision));
                }
            }
        }
        response.set("RateLimit-Policy", policies.toString());
        response.set("RateLimit", standings.toString());
    }

    private static String left(Budget budget, Decision decision) {
        return name(budget, decision) + ";r=" + budget.remaining();
    }

    /** The window of a bucket with a burst is the time that it takes to fill, so that q/w is its rate. */
    private static String quota(Budget budget, Decision decision) {
        Limit limit = budget.limit();
        if (limit.isConcurrent()) {
            return name(budget, decision) + ";q=" + limit.capacity() + ";qu=\"concurrent-requests\"";
        }
        double windowMillis = (double) limit.period().toMillis() * limit.capacity() / limit.tokens();
        return name(budget, decision) + ";q=" + limit.capacity() + ";w=" + (long) Math.ceil(windowMillis / 1000);
    }

    /** An RFC 9651 string, which holds only printable ASCII. The limits of one policy each need a name of their own. */
    private static String name(Budget budget, Decision decision) {
        boolean several = decision.budgets().stream()
                        .filter(other -> other.policy() == budget.policy())
                        .count()
                > 1;
        String name = several
                ? budget.policy().name() + " " + budget.limit()
                : budget.policy().name();
        StringBuilder quoted = new StringBuilder("\"");
        for (byte b : name.getBytes(StandardCharsets.UTF_8)) {
            if (b < ' ' || b > '~') {
                quoted.append('%').append(HexFormat.of().toHexDigits(b));
            } else {
                quoted.append(b == '"' || b == '\\' ? "\\" : "").append((char) b);
            }
        }
        return quoted.append('"').toString();
    }
}

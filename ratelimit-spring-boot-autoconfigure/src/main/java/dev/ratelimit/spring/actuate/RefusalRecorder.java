package dev.ratelimit.spring.actuate;

import dev.ratelimit.Budget;
import dev.ratelimit.DecisionEvent;
import dev.ratelimit.DecisionEventListener;
import dev.ratelimit.Limit;
import dev.ratelimit.Refusal;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Gathers this instance's refusals in memory, until {@link FleetPages} takes them. */
final class RefusalRecorder implements DecisionEventListener {
    static final Duration HISTORY = Duration.ofDays(1);

    /** How many minutes' refusals wait through an outage. Each takes under 1 MB. */
    private static final int MAX_MINUTES = 15;

    private static final int LONGEST_PLAN = 100;

    /** Keeps a row short. Callers who have been known for more than a day rank alike. */
    private static final long LONGEST_SENIORITY_SECONDS = 99_999;

    private final FirstSeen firstSeen = new FirstSeen();
    private final Clock clock;
    private final String instance;
    private final TreeMap<Long, RefusalPage> byMinute = new TreeMap<>();

    RefusalRecorder(Clock clock, String instance) {
        this.clock = clock;
        this.instance = instance;
    }

    static String pageOf(long minute) {
        return "refusals." + minute;
    }

    @Override
    public void decided(DecisionEvent event) {
        long second = clock.millis() / 1000;
        long knownSeconds = firstSeen.see(event.caller().hashCode(), second);
        Budget budget = event.isRefusal() ? event.budget() : null;
        Refusal refusal = budget == null ? null : budget.refusal();
        if (budget == null || refusal == null) {
            return;
        }
        String plan = Objects.requireNonNullElse(event.caller().plan(), "");
        List<Limit> own = event.caller().limitsOn(event.policy());
        RefusalPage.Cause cause = new RefusalPage.Cause(
                event.policy().id(),
                refusal.isByLimit() ? budget.limit().toString() : "",
                Objects.requireNonNullElse(event.route(), ""),
                refusal.code(),
                budget.shadow(),
                plan.length() > LONGEST_PLAN ? "" : plan,
                own == null ? "" : String.join(",", Views.of(own)));
        int seniority = (int) Math.min(LONGEST_SENIORITY_SECONDS, knownSeconds + 59 - second % 60);
        add(
                second / 60,
                new RefusalPage.Row(
                        cause, event.fingerprint(), event.shard(), 1, (int) (second % 60), instance, seniority, ""),
                event::groups);
    }

    /** What has been gathered since the last call. */
    synchronized List<FleetPages.Addition> drain() {
        List<FleetPages.Addition> additions = new ArrayList<>();
        byMinute.forEach((minute, page) ->
                additions.add(new FleetPages.Addition(pageOf(minute), HISTORY.plusMinutes(1), page::addTo)));
        byMinute.clear();
        return additions;
    }

    private synchronized void add(long minute, RefusalPage.Row row, Supplier<String> groups) {
        byMinute.computeIfAbsent(minute, absent -> new RefusalPage()).add(row, groups);
        if (byMinute.size() > MAX_MINUTES) {
            byMinute.pollFirstEntry();
        }
    }
}

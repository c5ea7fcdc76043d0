package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.Budget;
import dev.ratelimit.DecisionEvent;
import dev.ratelimit.DecisionEventListener;
import dev.ratelimit.Refusal;
import dev.ratelimit.text.Names;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Logs refusals, with callers as fingerprints. A caller gets a line on each policy every ten seconds, so that one who
 * floods leaves room for others, and all together get ten lines a second.
 */
final class RefusalLogger implements DecisionEventListener {
    private static final int LINES_PER_SECOND = 10;
    private static final long QUIET_SECONDS = 10;
    private static final int SLOTS = 1024;

    private record Logged(int caller, long second) {}

    private final Log log = LogFactory.getLog("dev.ratelimit.refusals");
    private final LongSupplier nanos;
    private final AtomicReferenceArray<@Nullable Logged> lastLogged = new AtomicReferenceArray<>(SLOTS);
    private final LongAdder unlogged = new LongAdder();
    private volatile long fullSecond = Long.MIN_VALUE;
    private long currentSecond;
    private int lines;

    RefusalLogger(LongSupplier nanos) {
        this.nanos = nanos;
    }

    @Override
    public void decided(DecisionEvent event) {
        if (!event.isRefusal() || !log.isInfoEnabled()) {
            return;
        }
        long second = Math.floorDiv(nanos.getAsLong(), 1_000_000_000L);
        int caller = 31 * event.policy().id().hashCode() + event.caller().hashCode();
        int slot = Math.floorMod(caller, SLOTS);
        Logged last = lastLogged.get(slot);
        if ((last != null && last.caller() == caller && second - last.second() < QUIET_SECONDS)
                || second == fullSecond
                || !takeLine(second)) {
            unlogged.increment();
            return;
        }
        lastLogged.set(slot, new Logged(caller, second));
        log.info(describe(event, unlogged.sumThenReset()));
    }

    private synchronized boolean takeLine(long second) {
        if (second > currentSecond || lines == 0) {
            currentSecond = second;
            lines = 0;
        }
        if (lines == LINES_PER_SECOND) {
            fullSecond = second;
            return false;
        }
        lines++;
        return true;
    }

    private static String describe(DecisionEvent event, long unlogged) {
        Budget budget = Objects.requireNonNull(event.budget());
        Refusal refusal = Objects.requireNonNull(budget.refusal());
        String route = event.route();
        return (budget.shadow() ? "Would refuse" : "Refused")
                + " fingerprint=" + event.fingerprint()
                + " policy=" + Names.quote(event.policy().name())
                + " code=" + refusal.code()
                + (refusal.isByLimit() ? " limit=" + Names.quote(budget.limit().toString()) : "")
                + (route == null ? "" : " route=" + Names.quote(route))
                + (unlogged == 0 ? "" : " unlogged=" + unlogged);
    }
}

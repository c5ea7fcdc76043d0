package dev.ratelimit.redis;

import dev.ratelimit.Algorithm;
import dev.ratelimit.redis.script.Command;
import dev.ratelimit.redis.script.Command.Adjust;
import dev.ratelimit.redis.script.Command.Correction;
import dev.ratelimit.redis.script.Command.Pause;
import dev.ratelimit.redis.script.Command.Report;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to one budget that Redis has yet to hear of. Only what still counts is kept, however long an outage
 * lasts.
 */
final class Unreported {
    private static final int BYTES = 200;
    private static final int BYTES_PER_REPORT = 100;
    private static final int BYTES_PER_ADJUSTMENT = 300;

    /** About as many as fit in one call. */
    private static final int LOG_REPORTS = 64;

    /** The shard that is to hear of it. */
    final Shard shard;

    private List<Report> reports = new ArrayList<>(1);
    private int compactAt = 8;

    /** Corrections to charges that Redis made: one or two for each request that was running when the outage began. */
    private final List<Adjust> adjustments = new ArrayList<>(0);

    /**
     * By their holds' ids, the last renewals for the requests that are running, whose holds Redis may have let lapse.
     */
    private final Map<Long, Adjust> renewals = new HashMap<>();

    private @Nullable Pause pause;

    private record Window(String slot, long refundToken) {}

    Unreported(Shard shard) {
        this.shard = shard;
    }

    void add(Correction correction, long now) {
        if (correction instanceof Report report) {
            reports.add(report);
            if (reports.size() >= compactAt) {
                compact(now);
            }
        } else if (correction instanceof Command.Spend spend) {
            spend.asReports().forEach(report -> add(report, now));
        } else if (correction instanceof Adjust adjust) {
            add(adjust.adjustment());
        } else if (correction instanceof Pause next && (pause == null || next.untilMicros() > pause.untilMicros())) {
            pause = next;
        }
    }

    /** Gives all that is left to say. */
    List<Correction> take(long now) {
        compact(now);
        if (reports.size() > LOG_REPORTS) {
            reports.replaceAll(report -> coarsened(report, now));
            compact(now);
        }
        List<Correction> all = new ArrayList<>(adjustments);
        all.addAll(renewals.values());
        all.addAll(reports);
        Optional.ofNullable(pause).ifPresent(all::add);
        return all;
    }

    long bytes() {
        return BYTES
                + (long) BYTES_PER_REPORT * reports.size()
                + (long) BYTES_PER_ADJUSTMENT * (adjustments.size() + renewals.size());
    }

    private void add(Adjustment adjustment) {
        long id = adjustment.charge().hold().id();
        if (adjustment.onlyRenews()) {
            renewals.put(id, new Adjust(adjustment));
            return;
        }
        boolean ends = adjustment.hold() == Adjustment.Change.END || adjustment.place() == Adjustment.Change.END;
        boolean wasUnsent = ends && renewals.remove(id) != null;
        // Redis need not hear of a place that was both taken and freed without it.
        if (!wasUnsent || adjustment.receipt().source() != ChargeResult.Source.LOCAL_SHARE) {
            adjustments.add(new Adjust(adjustment));
        }
    }

    /**
     * Each report into the past of a log has Redis rewrite the entries since, so a long run of them is made coarser.
     */
    private static Report coarsened(Report report, long now) {
        long step = report.limit().periodMicros() / LOG_REPORTS;
        long roundedUp = Math.min(now, (report.refundToken() / step + 1) * step);
        return report.limit().algorithm() == Algorithm.SLIDING_LOG && report.tokens() > 0
                ? new Report(report.charge(), report.limitIndex(), report.tokens(), roundedUp)
                : report;
    }

    /** Sums the reports for each window, and drops those whose window no longer counts. */
    private void compact(long now) {
        Map<Window, Report> sums = new LinkedHashMap<>();
        for (Report report : reports) {
            CompiledLimit limit = report.limit();
            long countsFor = limit.algorithm() == Algorithm.FIXED_WINDOW ? 0 : limit.periodMicros();
            if (limit.isBucket() || now < report.refundToken() + countsFor) {
                sums.merge(
                        new Window(limit.slot(), report.refundToken()),
                        report,
                        (sum, next) -> next.withTokens(sum.tokens() + next.tokens()));
            }
        }
        sums.values().removeIf(sum -> sum.tokens() == 0);
        reports = new ArrayList<>(sums.values());
        compactAt = 2 * reports.size() + 8;
    }
}

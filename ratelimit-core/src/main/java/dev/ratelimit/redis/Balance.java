package dev.ratelimit.redis;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Limit;
import dev.ratelimit.memory.Account;
import dev.ratelimit.memory.BudgetKey;
import dev.ratelimit.memory.Estimates;
import dev.ratelimit.redis.script.Command;
import dev.ratelimit.redis.script.Command.Correction;
import dev.ratelimit.redis.script.Command.Report;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What this instance knows of one budget: what Redis last told, the share that it makes of that in an outage, what it
 * has yet to report, and a refusal to repeat. Whoever changes it holds its monitor.
 */
final class Balance extends Account {
    private static final int BYTES = 160;
    private static final int NUMBERS_PER_LIMIT = 3;
    private static final long[] NO_LIMITS = {};

    /** An older balance is read again before it is spent from. */
    private static final long FRESH_MICROS = 60_000_000;

    /** Of two callers with as much left, the one whose usage only this instance knows of is kept. */
    private static final float WORTH_OF_UNREPORTED = 0.01f;

    private static final AtomicIntegerFieldUpdater<Balance> CHANGES =
            AtomicIntegerFieldUpdater.newUpdater(Balance.class, "changes");

    // What Redis last told. Numbers rather than the result itself, so that a decision leaves the collector nothing to
    // keep.
    private @Nullable CompiledPolicy toldOf;

    // The first limit's are fields, since with many callers each further object is a cache miss on every decision.
    private long firstWaitMicros;
    private long firstRemaining;
    private long firstResetMicros;
    private long[] furtherLimits = NO_LIMITS;
    private long toldCost;
    private long toldAtMicros;
    private long bannedUntil;
    private long heldByAttempts;
    private long placesInUse;
    private long placesAtMicros;

    /** Replies are recorded by their callers' threads, in any order. One that is not later than this is out of date. */
    private long sequence;

    private long distrustedUpTo;

    /** Zero while there is no share. */
    private int instances;

    private long sharedSinceMicros;
    private @Nullable SpentAhead ahead;
    private volatile @Nullable Unreported unreported;
    private volatile @Nullable CachedRefusal refusal;

    /**
     * Counts this instance's charges, refunds and resets, each of which makes a cached refusal untrue. It starts
     * anywhere, so that a balance which was dropped and made again has another count.
     */
    private volatile int changes = ThreadLocalRandom.current().nextInt();

    Balance(BudgetKey key) {
        super(key);
    }

    /** Takes note of Redis's decision. That has seen all that was reported, so the next share starts from it. */
    void recordDecision(ChargeResult result, long itsSequence) {
        // A global budget is charged all the time, by other callers, whose traffic no Retry-After can allow for.
        if (result.charged() && !result.charge().policy().isGlobal()) {
            changed();
            forgetRefusal();
        }
        if (itsSequence > sequence) {
            bannedUntil = result.banMicros() == 0 ? 0 : result.atMicros() + result.banMicros();
            heldByAttempts = result.charge().policy().count().dependsOnEnding() ? result.heldTokens() : 0;
            recordPlaces(result);
            toldCost = result.charge().cost();
            recordLimits(result, itsSequence);
            rank(result);
        }
    }

    /** Takes note of what Redis read as it applied an adjustment, which is only what that touched. */
    void recordAdjustment(Adjustment adjustment, ChargeResult result, long itsSequence) {
        if (itsSequence > sequence) {
            heldByAttempts = adjustment.changesAttempt() ? result.heldTokens() : heldByAttempts;
            if (!result.limits().isEmpty()) {
                toldCost = 0;
                recordLimits(result, itsSequence);
                rank(told(result.charge().compiled()));
            }
            if (adjustment.place() != Adjustment.Change.NONE) {
                recordPlaces(result);
            }
            if (placesInUse > 0) {
                keepUntil(placesAtMicros + Hold.LEASE_MICROS);
            }
        }
    }

    /**
     * Admits a charge without Redis, if this instance would then be no further ahead of Redis than it may be, and the
     * caller would still have the whole tolerance left. Returns null if Redis must decide.
     */
    @Nullable
    ChargeResult spendAhead(StoreCharge charge, long mayBeAhead, long askedMicros) {
        // Threads read the clock before they take the monitor. One that is overtaken must not date the unsent tokens
        // back to a window that has ended, where Redis would not count them.
        long now = Math.max(toldAtMicros, ahead == null ? askedMicros : ahead.notBeforeLast(askedMicros));
        CompiledPolicy policy = charge.compiled();
        long spent = (ahead == null ? 0 : ahead.total()) + charge.cost();
        boolean isCurrent = toldOf == policy
                && !isDropped()
                && now - toldAtMicros < FRESH_MICROS
                && instances == 0
                && unreported == null
                && sequence > distrustedUpTo;
        if (!isCurrent || spent > mayBeAhead || (ahead != null && !ahead.canAdd(policy, now))) {
            return null;
        }
        LimitResult[] estimates = new LimitResult[policy.limits().size()];
        for (int i = 0; i < estimates.length; i++) {
            LimitResult told = told(i, 0);
            estimates[i] = Estimates.after(policy.limits().get(i), told, toldAtMicros, spent, now);
            if (estimates[i].remaining() < policy.tolerated(i)) {
                return null;
            }
        }
        ahead = ahead == null ? new SpentAhead() : ahead;
        ahead.add(charge.cost(), policy, now);
        if (refusal != null && !charge.policy().isGlobal()) {
            changed();
        }
        // Nothing is held on Redis, so there is no hold to end.
        StoreCharge unheld = charge.hold().exists() ? charge.withHold(Hold.NONE) : charge;
        return new ChargeResult(
                unheld,
                List.of(estimates),
                true,
                0,
                0,
                ChargeResult.UNLIMITED_PLACES,
                ChargeResult.Source.ESTIMATE,
                1,
                now,
                0);
    }

    /** Has Redis decide until it has answered something that was asked after this sequence. */
    void distrust(long lastSequence) {
        distrustedUpTo = Math.max(distrustedUpTo, lastSequence);
    }

    @Nullable
    SpentAhead ahead() {
        return ahead;
    }

    /** Gives what has been spent ahead and not yet sent, if anything. */
    Command.@Nullable Spend sendSpentAhead() {
        return ahead == null || ahead.unsent() == 0 ? null : ahead.send(key().caller());
    }

    /** Takes note of Redis's reply to a spend, which is null if an outage came first. */
    void recordSpend(Command.Spend spend, @Nullable ChargeResult result, long itsSequence) {
        Objects.requireNonNull(ahead).ended(spend);
        if (result != null && itsSequence > sequence) {
            toldCost = 0;
            recordLimits(result, itsSequence);
            rank(result);
        }
    }

    /** Makes this a share among so many instances. Nothing that Redis was asked up to this sequence replaces it. */
    void share(int among, long lastSequence, long now) {
        boolean isNew = instances == 0;
        instances = among;
        sequence = Math.max(sequence, lastSequence);
        if (isNew) {
            sharedSinceMicros = now;
            if (toldOf != null) {
                restore(told(toldOf));
                if (ahead != null && ahead.total() > 0) {
                    chargeRestored(toldOf.limits(), ahead.total(), now);
                }
            }
            if (placesInUse > 0) {
                restorePlaces(placesInUse, placesAtMicros);
            }
        }
    }

    /**
     * Applies a correction to the share. If the charge was made on an earlier share, this one knows nothing of it, and
     * only Redis is told.
     */
    void adjustShare(Adjustment adjustment, long now) {
        if (adjustment.receipt().source() == ChargeResult.Source.STORE) {
            adjustRestored(adjustment, now);
        } else if (instances > 0 && adjustment.receipt().atMicros() >= sharedSinceMicros) {
            adjust(adjustment, now);
        }
    }

    /** Keeps to a pause here, whether or not Redis hears of it. */
    void pause(long until) {
        pauseUntil(until);
    }

    void addUnreported(Shard shard, Correction correction, long now) {
        Unreported current = unreported;
        if (current == null) {
            current = new Unreported(shard);
            unreported = current;
        }
        current.add(correction, now);
    }

    boolean hasUnreportedFor(Shard shard) {
        Unreported current = unreported;
        return current != null && current.shard == shard;
    }

    /**
     * Gives what is unreported to a queue, and keeps what that does not take.
     *
     * <p>A bucket refilled during the outage, and Redis's copy has not been drawn on. Charging it all that a ten-minute
     * outage admitted at 60/min would lock the caller out for nine more, so only what has yet to refill is reported.
     */
    void handOverUnreported(long now, Predicate<Correction> queue) {
        Unreported current = unreported;
        if (current == null) {
            return;
        }
        Unreported rest = null;
        for (Correction correction : current.take(now)) {
            Correction due =
                    correction instanceof Report report && report.limit().isBucket() && instances > 0
                            ? report.withTokens(Math.min(report.tokens(), unrefilled(report.limit(), now)))
                            : correction;
            boolean isNothing = due instanceof Report report && report.tokens() == 0;
            if (!isNothing && !queue.test(due)) {
                rest = rest == null ? new Unreported(current.shard) : rest;
                rest.add(due, now);
            }
        }
        unreported = rest;
    }

    /** Forgets everything, and ignores the replies to what was asked up to this sequence. */
    void reset(long lastSequence) {
        dropShare();
        Optional.ofNullable(sendSpentAhead()).ifPresent(forgotten -> recordSpend(forgotten, null, 0));
        toldOf = null;
        bannedUntil = 0;
        placesInUse = 0;
        unreported = null;
        sequence = Math.max(sequence, lastSequence);
        changed();
    }

    @Nullable
    CachedRefusal refusal() {
        return refusal;
    }

    void rememberRefusal(CachedRefusal cached) {
        refusal = cached;
    }

    /** Whether Redis has told nothing of it. Without the monitor, the answer may be a moment old. */
    boolean isUnknown() {
        return toldOf == null;
    }

    int changes() {
        return changes;
    }

    void changed() {
        CHANGES.incrementAndGet(this);
    }

    @Override
    protected int instances() {
        return Math.max(1, instances);
    }

    @Override
    protected ChargeResult.Source source() {
        return ChargeResult.Source.LOCAL_SHARE;
    }

    @Override
    protected long bytes() {
        Unreported pending = unreported;
        CachedRefusal cached = refusal;
        return super.bytes()
                + BYTES
                + (long) Long.BYTES * furtherLimits.length
                + (ahead == null ? 0 : SpentAhead.BYTES)
                + (pending == null ? 0 : pending.bytes())
                + (cached == null ? 0 : cached.bytes());
    }

    @Override
    protected long expiry() {
        return unreported != null || (ahead != null && ahead.total() > 0)
                ? Long.MAX_VALUE
                : Math.max(super.expiry(), rankedUntil());
    }

    @Override
    protected void dropping() {
        if (ahead != null && ahead.queuedIn != null && ahead.unsent() > 0) {
            ahead.queuedIn.reportSoon(this);
        }
    }

    @Override
    protected boolean isOnlyRecord(long now) {
        return unreported != null && now < rankedUntil();
    }

    @Override
    protected float worth(long now) {
        return super.worth(now) + (isOnlyRecord(now) ? WORTH_OF_UNREPORTED : 0);
    }

    @SuppressWarnings("ReferenceEquality") // Even storing the same reference makes work for the collector.
    private void recordLimits(ChargeResult result, long itsSequence) {
        sequence = itsSequence;
        toldAtMicros = result.atMicros();
        if (toldOf != result.charge().compiled()) {
            toldOf = result.charge().compiled();
            furtherLimits = result.limits().size() < 2
                    ? NO_LIMITS
                    : new long[NUMBERS_PER_LIMIT * (result.limits().size() - 1)];
        }
        for (int i = 0; i < result.limits().size(); i++) {
            LimitResult found = result.limits().get(i);
            if (i == 0) {
                firstWaitMicros = found.waitMicros();
                firstRemaining = found.remaining();
                firstResetMicros = found.resetMicros();
            } else {
                int at = NUMBERS_PER_LIMIT * (i - 1);
                furtherLimits[at] = found.waitMicros();
                furtherLimits[at + 1] = found.remaining();
                furtherLimits[at + 2] = found.resetMicros();
            }
        }
        if (instances > 0 && unreported == null) {
            dropShare();
        }
    }

    private void recordPlaces(ChargeResult result) {
        Limit concurrency = result.charge().compiled().concurrency();
        placesInUse = concurrency == null ? 0 : concurrency.tokens() - result.placesLeft();
        placesAtMicros = result.atMicros();
    }

    private ChargeResult told(CompiledPolicy policy) {
        List<LimitResult> limits = new ArrayList<>();
        for (int i = 0; i < policy.limits().size(); i++) {
            // Any of a log's entries may be a held one. Refunding the oldest grants least.
            CompiledLimit limit = policy.limits().get(i);
            long refundToken = limit.algorithm() == Algorithm.SLIDING_LOG ? 0 : limit.refundTokenAt(toldAtMicros);
            limits.add(told(i, refundToken));
        }
        return new ChargeResult(
                StoreCharge.of(policy, "", toldCost),
                limits,
                false,
                Math.max(0, bannedUntil - toldAtMicros),
                heldByAttempts,
                ChargeResult.UNLIMITED_PLACES,
                ChargeResult.Source.STORE,
                1,
                toldAtMicros,
                0);
    }

    private LimitResult told(int limitIndex, long refundToken) {
        int at = NUMBERS_PER_LIMIT * (limitIndex - 1);
        return limitIndex == 0
                ? new LimitResult(firstWaitMicros, firstRemaining, firstResetMicros, refundToken)
                : new LimitResult(furtherLimits[at], furtherLimits[at + 1], furtherLimits[at + 2], refundToken);
    }

    private void dropShare() {
        clear();
        instances = 0;
    }

    private void forgetRefusal() {
        if (refusal != null) {
            refusal = null;
        }
    }
}

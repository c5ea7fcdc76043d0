package dev.ratelimit.model;

import java.util.List;
import java.util.concurrent.TimeUnit;

/** Either bucket, as a level that drains at the rate of the terms that it was last written under. */
final class BucketTally implements Tally {
    private static final long TEN_YEARS = TimeUnit.DAYS.toMicros(3653);
    private static final long LARGEST_DEBT = 1_000_000_000_000_000L;

    private final boolean leaky;
    private Terms written;
    private long writtenAt;
    private Ratio level = Ratio.ZERO;
    private long setAside;
    private long setAsideUntil;

    /** Refunds belong to the filling that began at this moment, and in a leaky bucket only to its last turn. */
    private long fillingSince;

    private long turns;

    BucketTally(boolean leaky) {
        this.leaky = leaky;
    }

    @Override
    public Tally under(Terms terms, long now) {
        if (terms.equals(written) || (usedAt(terms, now).equals(Ratio.ZERO) && setAsideAt(now) == 0)) {
            return this;
        }
        BucketTally next = new BucketTally(leaky);
        long wholeTokens = usedAt(terms, now).ceiling() + setAsideAt(now);
        next.setAside = Math.max(0, wholeTokens - size(terms));
        next.setAsideUntil = Math.max(setAsideAt(now) > 0 ? setAsideUntil : 0, now + untilWhole(terms, now));
        next.level = usedAt(terms, now).plus(setAsideAt(now) - next.setAside);
        next.written = terms;
        next.writtenAt = Math.max(writtenAt, now);
        next.fillingSince = fillingSince;
        next.turns = turns;
        return next;
    }

    @Override
    public Ratio usedAt(Terms terms, long moment) {
        return written == null
                ? Ratio.ZERO
                : level.minus(written.refillIn(Math.max(0, moment - writtenAt))).atLeastZero();
    }

    @Override
    public boolean fitsAt(Terms terms, long cost, long moment) {
        return leaky ? usedAt(terms, moment).equals(Ratio.ZERO) : Tally.super.fitsAt(terms, cost, moment);
    }

    @Override
    public long remainingAt(Terms terms, long moment) {
        return leaky ? turnsWithinMaxWait(terms, usedAt(terms, moment)) : Tally.super.remainingAt(terms, moment);
    }

    @Override
    public Object charge(Terms terms, long tokens, long now) {
        write(terms, now);
        if (level.equals(Ratio.ZERO)) {
            fillingSince = writtenAt;
            turns = 0;
        }
        Ratio inTenYears = terms.refillIn(TEN_YEARS);
        long cap = inTenYears.plus(-LARGEST_DEBT).over().signum() > 0 ? LARGEST_DEBT : inTenYears.floor();
        level = level.plus(Math.min(tokens, cap - level.ceiling()));
        turns += leaky ? 1 : 0;
        return List.of(fillingSince, turns);
    }

    @Override
    public void refund(Terms terms, long tokens, Object receipt, long now) {
        write(terms, now);
        if (List.of(fillingSince, turns).equals(receipt)) {
            level = level.plus(-tokens).atLeastZero();
        }
    }

    @Override
    public void recharge(Terms terms, long tokens, Object receipt, long now) {
        charge(terms, tokens, now);
    }

    private void write(Terms terms, long now) {
        level = usedAt(terms, now);
        setAside = setAsideAt(now);
        written = terms;
        writtenAt = Math.max(writtenAt, now);
    }

    private long setAsideAt(long now) {
        return now < setAsideUntil ? setAside : 0;
    }

    private long size(Terms terms) {
        return leaky ? turnsWithinMaxWait(terms, Ratio.ZERO) : terms.limit().capacity();
    }

    private static long turnsWithinMaxWait(Terms terms, Ratio ahead) {
        return terms.refillIn(terms.maxWait()).minus(ahead).floor() + 1;
    }
}

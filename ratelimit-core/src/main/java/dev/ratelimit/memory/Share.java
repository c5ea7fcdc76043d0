package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

/**
 * One instance's share of a budget during an outage. It keeps the whole budget, and charges each cost once for every
 * instance, as if all were asked alike. With 10 left on 3 instances, requests of cost 1 leave 7, 4, 1 and none, so four
 * pass: a third, rounded up. The refill is divided in the same way, under any algorithm.
 */
final class Share extends Usage {
    private final Account account;
    private Usage whole;

    /** Until something has been admitted, any cost passes that the caller has left, even one above the share. */
    private boolean spent;

    /**
     * A cost of 60 on 100/min and ten instances is charged as 600, and 500 are owed. A bucket remembers such a debt,
     * but a window or a log would forget it after one period. So the share then stays closed for five periods more.
     */
    private long owed;

    private long owedFrom;

    Share(Account account, Usage whole) {
        super(whole.limit, whole.now);
        this.account = account;
        this.whole = whole;
    }

    @Override
    Usage blank(CompiledLimit newLimit, long later) {
        return new Share(account, fresh(newLimit, later));
    }

    @Override
    void continueFrom(Usage before) {
        Share old = (Share) before;
        owed = old.owed;
        owedFrom = old.owedFrom;
        boolean reopens = owed > 0 && now >= closedUntil();
        whole = (reopens ? reopened() : old.whole).at(limit, now);
        owed = reopens ? 0 : owed;
        spent = old.spent && !reopens && whole.resetMicros() > 0;
    }

    @Override
    boolean supersedes(Usage before) {
        return whole.supersedes(((Share) before).whole);
    }

    @Override
    long waitMicros(long cost) {
        if (owed > 0) {
            return closedUntil() - now + reopened().waitMicros(cost);
        }
        return whole.waitMicros(spent ? Math.min(forAll(cost) - rounding(), limit.maxCost()) : cost);
    }

    @Override
    long admit(long cost) {
        long beyond = limit.isBucket() ? 0 : forAll(cost) - rounding() - whole.remaining();
        long refundToken = charge(cost);
        if (beyond > 0) {
            owed = beyond;
            owedFrom = now + whole.resetMicros();
        }
        return refundToken;
    }

    @Override
    long charge(long tokens) {
        spent = true;
        return whole.charge(forAll(tokens));
    }

    @Override
    void recharge(long tokens, long refundToken) {
        whole.recharge(forAll(tokens), refundToken);
    }

    @Override
    void refund(long tokens, long refundToken) {
        owed = Math.max(0, owed - forAll(tokens));
        whole.refund(forAll(tokens), refundToken);
    }

    @Override
    void restore(LimitResult found, long cost) {
        whole.restore(found, cost);
    }

    /** The other instances do not know of this refund, so it counts once. */
    @Override
    void refundRestored(long tokens, long refundToken) {
        whole.refundRestored(tokens, refundToken);
    }

    @Override
    long remaining() {
        return owed > 0 ? 0 : Math.floorDiv(whole.remaining() + rounding(), account.instances());
    }

    @Override
    long resetMicros() {
        return owed > 0 ? closedUntil() - now + reopened().resetMicros() : whole.resetMicros();
    }

    @Override
    long bytes() {
        return super.bytes() + whole.bytes();
    }

    /** This instance's part of what a bucket has yet to refill. */
    long unrefilled() {
        return (((TokenBucket) whole).used + rounding()) / account.instances();
    }

    private long closedUntil() {
        long periods = Math.min(owed / limit.tokens(), account.instances());
        return owedFrom + periods * limit.periodMicros();
    }

    /** The usage at the moment when the share opens again, which is the last part of the debt. */
    private Usage reopened() {
        Usage usage = fresh(limit, closedUntil());
        if (owed % limit.tokens() > 0) {
            usage.charge(owed % limit.tokens());
        }
        return usage;
    }

    private long forAll(long tokens) {
        return tokens * account.instances();
    }

    private long rounding() {
        return account.instances() - 1L;
    }
}

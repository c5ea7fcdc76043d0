package dev.ratelimit.redis;

import dev.ratelimit.Algorithm;
import dev.ratelimit.OnOutage;
import dev.ratelimit.memory.AccountTable;
import dev.ratelimit.memory.Trial;
import dev.ratelimit.redis.script.Command.Adjust;
import dev.ratelimit.redis.script.Command.Report;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Adjustment.Change;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.ChargeResult.Source;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.StoreRequest.Intent;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Decides while one shard's Redis cannot, by each policy's outage setting, and notes what Redis must be told. */
final class LocalFallback {
    private final Shard shard;
    private final AccountTable<Balance> balances;
    private final LongAdder decisions = new LongAdder();

    LocalFallback(Shard shard, AccountTable<Balance> balances) {
        this.shard = shard;
        this.balances = balances;
    }

    /** How many decisions it has made. */
    long decisions() {
        return decisions.sum();
    }

    List<ChargeResult> decide(StoreRequest request) {
        if (request.intent() != Intent.PEEK) {
            decisions.increment();
        }
        List<StoreCharge> local = new ArrayList<>();
        boolean denied = false;
        for (StoreCharge charge : request.charges()) {
            if (charge.policy().onOutage() == OnOutage.LOCAL) {
                local.add(charge);
            }
            denied |= charge.policy().onOutage() == OnOutage.DENY
                    && !charge.compiled().isShadow();
        }
        Intent intent = denied && request.intent() == Intent.CHARGE ? Intent.REFUSE : request.intent();
        Iterator<ChargeResult> onShares = balances.withAccounts(local, locked -> decideOnShares(local, intent, locked))
                .iterator();
        return request.charges().stream()
                .map(charge -> switch (charge.policy().onOutage()) {
                    case LOCAL -> onShares.next();
                    case ALLOW -> ChargeResult.unread(charge, Source.OUTAGE_ALLOW);
                    case DENY -> ChargeResult.unread(charge, Source.UNAVAILABLE);
                })
                .toList();
    }

    /** Lets the share feel a correction to a charge on Redis, which has not taken it. The caller holds the monitor. */
    void adjustRedisCharge(Balance balance, Adjustment adjustment) {
        if (adjustment.charge().policy().onOutage() == OnOutage.LOCAL) {
            long now = shard.nowMicros();
            balance.share(shard.instancesUsing(adjustment.charge().policy()), shard.lastSequence(), now);
            balance.adjustShare(adjustment, now);
        }
    }

    /** Corrects a charge that was made on a share or within a tolerance. The caller holds the balance's monitor. */
    void adjustOwnCharge(Balance balance, Adjustment adjustment) {
        long now = shard.nowMicros();
        ChargeResult receipt = adjustment.receipt();
        balance.adjustShare(adjustment, now);
        if (adjustment.hold() == Change.END) {
            report(balance, receipt, receipt.charge().cost() + adjustment.tokens(), now);
        } else if (adjustment.tokens() < 0) {
            report(balance, receipt, adjustment.tokens(), now);
        } else if (adjustment.tokens() > 0) {
            reportDebt(balance, receipt.charge(), adjustment.tokens(), now);
        }
        reportPlace(balance, receipt, adjustment.place(), now);
        // A report brings no new balance, and a debt may have used up the one that is being spent from.
        if (receipt.source() == Source.ESTIMATE && adjustment.tokens() > 0) {
            balance.distrust(shard.lastSequence());
        }
    }

    private List<ChargeResult> decideOnShares(List<StoreCharge> charges, Intent intent, List<Balance> locked) {
        long now = shard.nowMicros();
        long lastSequence = shard.lastSequence();
        for (int i = 0; i < charges.size(); i++) {
            locked.get(i).share(shard.instancesUsing(charges.get(i).policy()), lastSequence, now);
        }
        List<ChargeResult> results = Trial.decide(charges, intent, locked, now);
        for (int i = 0; i < results.size(); i++) {
            ChargeResult result = results.get(i);
            Hold hold = result.charge().hold();
            if (result.charged()) {
                // Redis would take held tokens for spent ones, and could ban for them. So they are reported only when
                // their hold ends without a refund.
                report(
                        locked.get(i),
                        result,
                        hold.holdsTokens() ? 0 : result.charge().cost(),
                        now);
                reportPlace(locked.get(i), result, Change.RENEW.onlyIf(hold.takesPlace()), now);
            }
        }
        return results;
    }

    /** Reports tokens, or their refund, as of when the receipt was given. */
    private void report(Balance balance, ChargeResult receipt, long tokens, long now) {
        for (int i = 0; i < receipt.limits().size() && tokens != 0; i++) {
            CompiledLimit limit = receipt.charge().limits().get(i);
            LimitResult charged = receipt.limits().get(i);
            // A leaky bucket's turn has passed, and a token bucket that has refilled since has nothing to get back.
            boolean isTooLate =
                    limit.algorithm() == Algorithm.LEAKY_BUCKET || now >= receipt.atMicros() + charged.resetMicros();
            if (tokens > 0 || !limit.isBucket() || !isTooLate) {
                long refundToken = limit.isBucket() ? CompiledLimit.ANY_FILLING : charged.refundToken();
                balance.addUnreported(shard, new Report(receipt.charge(), i, tokens, refundToken), now);
            }
        }
    }

    private void reportDebt(Balance balance, StoreCharge charge, long tokens, long now) {
        for (int i = 0; i < charge.limits().size(); i++) {
            long present = charge.limits().get(i).refundTokenAt(now);
            balance.addUnreported(shard, new Report(charge, i, tokens, present), now);
        }
    }

    private void reportPlace(Balance balance, ChargeResult receipt, Change place, long now) {
        if (place != Change.NONE) {
            balance.addUnreported(shard, new Adjust(new Adjustment(receipt, 0, Change.NONE, place)), now);
        }
    }
}

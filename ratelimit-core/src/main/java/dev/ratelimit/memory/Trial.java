package dev.ratelimit.memory;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.util.List;

/** One claim tried against its account, and then charged or not. Its twin is {@code decide.lua}. */
final class Trial {
    private final StoreCharge claim;
    private final Account account;
    private final long now;
    private final Usage[] usages;
    private final long[] waits;
    private boolean fits = true;

    Trial(StoreCharge claim, Account account, long now, boolean peek) {
        this.claim = claim;
        this.account = account;
        this.now = now;
        CompiledPolicy quota = claim.quota();
        usages = new Usage[quota.rules().size()];
        waits = new long[usages.length];
        long usedUpFor = 0;
        for (int i = 0; i < usages.length; i++) {
            CompiledLimit rule = quota.rules().get(i);
            usages[i] = account.read(rule, now, peek);
            if (claim.cost() > rule.maxCost()) {
                fits = false;
            } else if (claim.cost() > 0) {
                waits[i] = usages[i].waitMicros(claim.cost());
                fits &= waits[i] <= claim.patienceMicros(rule);
                usedUpFor = waits[i] > rule.maxWaitMicros() ? Math.max(usedUpFor, waits[i]) : usedUpFor;
            }
        }
        if (quota.banMicros() > 0) {
            if (usedUpFor > 0 && !peek && !quota.isShadow()) {
                account.standing().ban(quota.banMicros(), usedUpFor, now);
            }
            fits &= account.standing().banMicros(now) == 0;
        }
    }

    boolean vetoes() {
        return !fits && !claim.quota().isShadow();
    }

    ChargeResult conclude(boolean admitted) {
        boolean charged = admitted && fits;
        LimitResult[] readings = new LimitResult[usages.length];
        for (int i = 0; i < usages.length; i++) {
            Usage usage = usages[i];
            long mark = 0;
            if (charged && claim.cost() > 0) {
                mark = usage.charge(claim.cost());
                account.keep(usage);
            }
            readings[i] = new LimitResult(waits[i], usage.remaining(), usage.resetMicros(), mark);
        }
        long banMicros = claim.quota().banMicros() > 0 ? account.standing().banMicros(now) : 0;
        boolean attempts = claim.quota().hasStanding() && account.standing().hasAttempts(now);
        if (charged && claim.attempt()) {
            account.standing().startAttempt(now);
        }
        return new ChargeResult(claim, List.of(readings), charged, banMicros, attempts, ChargeResult.Source.STORE, 0);
    }
}

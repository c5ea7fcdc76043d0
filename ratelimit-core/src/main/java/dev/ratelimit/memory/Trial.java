package dev.ratelimit.memory;

import dev.ratelimit.Limit;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest.Intent;
import java.util.List;

/** Internal: one charge tried against its account, and then taken or not. Its twin is {@code decide.lua}. */
public final class Trial {
    private final StoreCharge charge;
    private final Account account;
    private final long now;
    private final Usage[] usages;
    private final long[] waits;
    private final long heldTokens;
    private boolean fits = true;

    private Trial(StoreCharge charge, Account account, long now, Intent intent) {
        this.charge = charge;
        this.account = account;
        this.now = now;
        CompiledPolicy policy = charge.compiled();
        heldTokens = charge.readsHolds() ? account.holdsAt(policy.limits(), now).total() : 0;
        usages = new Usage[policy.limits().size()];
        waits = new long[usages.length];
        long usedUpFor = 0;
        for (int i = 0; i < usages.length; i++) {
            CompiledLimit limit = policy.limits().get(i);
            usages[i] = account.read(limit, now, intent == Intent.PEEK);
            if (charge.cost() > limit.maxCost()) {
                fits = false;
            } else if (charge.cost() > 0) {
                waits[i] = usages[i].waitMicros(charge.cost());
                fits &= waits[i] <= charge.maxWaitMicros(limit);
                boolean lacksOnlyHeld = heldTokens > 0 && usages[i].remaining() + heldTokens >= charge.cost();
                if (waits[i] > limit.maxWaitMicros() && !lacksOnlyHeld) {
                    usedUpFor = Math.max(usedUpFor, waits[i]);
                }
            }
        }
        if (policy.readsBan()) {
            // A share is a part of an estimate, and a caller who has used it up may be well within its budget.
            boolean mayBan =
                    policy.banMicros() > 0 && !policy.isShadow() && account.source() == ChargeResult.Source.STORE;
            if (usedUpFor > 0 && mayBan && intent != Intent.PEEK) {
                account.ban().ban(policy.banMicros(), usedUpFor, now);
            }
            fits &= account.ban().banMicros(now) == 0;
        }
        fits &= placesLeft() > 0;
    }

    /** Decides charges together, each on the account at its index. The caller holds the accounts' monitors. */
    public static List<ChargeResult> decide(
            List<StoreCharge> charges, Intent intent, List<? extends Account> accounts, long now) {
        boolean admitted = intent == Intent.CHARGE;
        if (charges.size() == 1) {
            return List.of(new Trial(charges.get(0), accounts.get(0), now, intent).conclude(admitted));
        }
        Trial[] trials = new Trial[charges.size()];
        for (int i = 0; i < trials.length; i++) {
            trials[i] = new Trial(charges.get(i), accounts.get(i), now, intent);
            admitted &= trials[i].fits || charges.get(i).compiled().isShadow();
        }
        ChargeResult[] results = new ChargeResult[trials.length];
        for (int i = 0; i < trials.length; i++) {
            results[i] = trials[i].conclude(admitted);
        }
        return List.of(results);
    }

    private ChargeResult conclude(boolean admitted) {
        boolean charged = admitted && fits;
        LimitResult[] found = new LimitResult[usages.length];
        for (int i = 0; i < usages.length; i++) {
            Usage usage = usages[i];
            long refundToken = 0;
            if (charged && charge.cost() > 0) {
                refundToken = usage.admit(charge.cost());
                account.keep(usage);
            }
            found[i] = new LimitResult(waits[i], usage.remaining(), usage.resetMicros(), refundToken);
        }
        Hold hold = charged ? charge.hold() : Hold.NONE;
        if (hold.takesPlace()) {
            account.placesAt(now).put(hold.id(), account.instances(), null, now);
        }
        ChargeResult result = new ChargeResult(
                charge,
                List.of(found),
                charged,
                charge.compiled().readsBan() ? account.ban().banMicros(now) : 0,
                heldTokens + (hold.holdsTokens() ? charge.cost() : 0),
                placesLeft(),
                account.source(),
                account.instances(),
                now,
                0);
        if (hold.holdsTokens()) {
            account.holdsAt(charge.limits(), now)
                    .put(hold.id(), charge.cost(), hold.kind() == Hold.Kind.ATTEMPT ? result : null, now);
        }
        account.rank(result);
        return result;
    }

    /** On a share each place counts once for every instance, as each token does. */
    private long placesLeft() {
        Limit concurrency = charge.compiled().concurrency();
        if (concurrency == null) {
            return ChargeResult.UNLIMITED_PLACES;
        }
        long free = Math.max(0, concurrency.tokens() - account.placesAt(now).total());
        return (free + account.instances() - 1) / account.instances();
    }
}

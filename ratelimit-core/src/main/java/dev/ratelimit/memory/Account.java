package dev.ratelimit.memory;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Adjustment.Change;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.StoreCharge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Internal: all that is kept in memory about one caller on one policy. Whoever uses it holds its monitor. */
public class Account {
    private static final Usage[] NONE = {};

    /** With its key, its place in the table, and the caller's id but for the id's characters. */
    private static final int BYTES = 190;

    /** The id under which the holds that Redis told of are kept as one. No real hold has it. */
    private static final long RESTORED = 0;

    private final BudgetKey key;
    private final int ownBytes;
    private Usage[] usages = NONE;
    private @Nullable BanState ban;
    private @Nullable Holds holds;
    private @Nullable Holds places;

    /** Set when the table drops it, so that a thread which had already found it looks again. */
    volatile boolean closed;

    // The table reads these without the monitor, where a stale value costs one poor choice.
    int countedBytes;
    float usedFraction;
    long wholeAt;

    protected Account(BudgetKey key) {
        this.key = key;
        this.ownBytes = BYTES + 2 * key.caller().length();
    }

    public final BudgetKey key() {
        return key;
    }

    /** Among how many instances the budget is divided. */
    protected int instances() {
        return 1;
    }

    /** Who decides on it. */
    protected ChargeResult.Source source() {
        return ChargeResult.Source.STORE;
    }

    /** About how much of the heap it takes. */
    protected long bytes() {
        long bytes = ownBytes;
        for (Usage usage : usages) {
            bytes += usage.bytes();
        }
        return bytes + (holds == null ? 0 : holds.bytes()) + (places == null ? 0 : places.bytes());
    }

    /** When it becomes the same as a new account. */
    protected long expiry() {
        long latest = ban == null ? 0 : ban.expiry();
        for (Usage usage : usages) {
            latest = Math.max(latest, usage.expiry());
        }
        return Math.max(latest, Math.max(holds == null ? 0 : holds.expiry(), places == null ? 0 : places.expiry()));
    }

    /** Called under its monitor, just before the table drops it. */
    protected void dropping() {}

    protected final boolean isDropped() {
        return closed;
    }

    /** Whether forgetting it now would lose usage that is counted nowhere else. */
    protected boolean isOnlyRecord(long now) {
        return expiry() > now;
    }

    /** How much would be lost with it: nothing, up to 1 for a caller who has nothing left. */
    protected float worth(long now) {
        return now < wholeAt ? usedFraction : 0;
    }

    /** Takes note of how much the caller has left, by which a full table chooses whom to forget. */
    protected final void rank(ChargeResult result) {
        boolean exhausted = result.banMicros() > 0 || result.placesLeft() == 0;
        float most = exhausted ? 1 : 0;
        for (int i = 0; i < result.limits().size(); i++) {
            float left = (float) result.limits().get(i).remaining() * result.instances();
            most = Math.max(
                    most, 1 - left / (float) result.charge().limits().get(i).capacity());
        }
        usedFraction = Math.min(most, 1);
        long heldMicros = result.placesLeft() == ChargeResult.UNLIMITED_PLACES ? 0 : Hold.LEASE_MICROS;
        wholeAt = result.atMicros() + Math.max(result.longestResetMicros(), Math.max(result.banMicros(), heldMicros));
    }

    /** Keeps it from being swept out, or from being the first to go, until a moment. */
    protected final void keepUntil(long moment) {
        usedFraction = 1;
        wholeAt = Math.max(wholeAt, moment);
    }

    /** Until when the last result that was {@linkplain #rank ranked} says anything. */
    protected final long rankedUntil() {
        return wholeAt;
    }

    /** Forgets all usage, the ban and the holds. */
    protected final void clear() {
        usages = NONE;
        ban = null;
        holds = null;
        places = null;
    }

    protected final void pauseUntil(long until) {
        ban().pauseUntil(until);
        keepUntil(until);
    }

    /** Starts a share from what Redis last told. */
    protected final void restore(ChargeResult told) {
        long at = told.atMicros();
        for (int i = 0; i < told.limits().size(); i++) {
            Usage usage = fresh(told.charge().limits().get(i), at);
            usage.restore(told.limits().get(i), told.charge().cost());
            keep(usage);
        }
        if (told.banMicros() > 0) {
            ban().pauseUntil(at + told.banMicros());
        }
        if (told.heldTokens() > 0) {
            holds().put(RESTORED, told.heldTokens(), told, at);
        }
    }

    /** Charges a share that has just been restored what this instance had spent since Redis last told. */
    protected final void chargeRestored(List<CompiledLimit> limits, long tokens, long now) {
        for (CompiledLimit limit : limits) {
            Usage usage = read(limit, now, false);
            usage.charge(tokens);
            keep(usage);
        }
    }

    protected final void restorePlaces(long inUse, long at) {
        places().put(RESTORED, inUse, null, at);
    }

    /** Applies a correction to a charge that was made on this account. */
    protected final void adjust(Adjustment adjustment, long now) {
        StoreCharge charge = adjustment.charge();
        if (adjustment.changesAttempt()) {
            changeAttempt(adjustment, now);
        } else {
            if (adjustment.hold() == Change.RENEW) {
                holdsAt(List.of(), now).renew(charge.hold().id(), now);
            } else if (adjustment.hold() == Change.END) {
                holdsAt(List.of(), now).remove(charge.hold().id());
            }
            correct(adjustment.receipt(), adjustment.tokens(), now);
        }
        changePlace(adjustment, now);
    }

    /** Applies to a share a correction to a charge that was made on Redis, before the share was restored. */
    protected final void adjustRestored(Adjustment adjustment, long now) {
        long tokens = adjustment.tokens();
        if (adjustment.changesAttempt()) {
            Holds held = holdsAt(adjustment.charge().limits(), now);
            if (adjustment.hold() == Change.RENEW) {
                held.renew(RESTORED, now);
            } else if (!held.takeOne(RESTORED)) {
                // It has lapsed, and was refunded then.
                tokens += adjustment.charge().cost();
            }
        }
        correct(adjustment.receipt(), tokens, now);
        if (adjustment.place() != Change.NONE
                && places().remove(adjustment.charge().hold().id()) == null) {
            places().takeOne(RESTORED);
        }
        changePlace(adjustment, now);
    }

    /** This instance's part of what a share of a bucket has yet to refill. */
    protected final long unrefilled(CompiledLimit bucket, long now) {
        return ((Share) read(bucket, now, true)).unrefilled();
    }

    /** The usage as of now, which counts only once it is {@linkplain #keep kept}. */
    final Usage read(CompiledLimit limit, long now, boolean peek) {
        int index = indexOf(limit);
        if (index == usages.length) {
            return fresh(limit, now);
        }
        Usage usage = usages[index].at(limit, now);
        if (!peek && usage.supersedes(usages[index])) {
            usages[index].become(usage);
        }
        return usage;
    }

    final void keep(Usage usage) {
        int index = indexOf(usage.limit);
        if (index == usages.length) {
            usages = Arrays.copyOf(usages, index + 1);
            usages[index] = usage;
        } else {
            usages[index].become(usage);
        }
    }

    final BanState ban() {
        if (ban == null) {
            ban = new BanState();
        }
        return ban;
    }

    /** The held tokens, after the attempts that have lapsed have been refunded on these limits. */
    final Holds holdsAt(List<CompiledLimit> limits, long now) {
        for (Holds.Entry lapsed : holds().lapse(now)) {
            refund(lapsed, limits, now);
        }
        return holds();
    }

    final Holds placesAt(long now) {
        places().lapse(now);
        return places();
    }

    /** Charges a debt, or refunds tokens if they are negative. */
    private void correct(ChargeResult receipt, long tokens, long now) {
        for (int i = 0; i < receipt.limits().size() && tokens != 0; i++) {
            Usage usage = read(receipt.charge().limits().get(i), now, false);
            if (tokens > 0) {
                usage.charge(tokens);
            } else {
                refund(usage, -tokens, receipt, i, now);
            }
            keep(usage);
        }
    }

    /** An attempt that has lapsed was refunded then. It is charged again if it is still running, or if it counts. */
    private void changeAttempt(Adjustment adjustment, long now) {
        StoreCharge charge = adjustment.charge();
        Holds held = holdsAt(charge.limits(), now);
        boolean renews = adjustment.hold() == Change.RENEW;
        Holds.Entry ended = renews ? null : held.remove(charge.hold().id());
        if (ended != null && adjustment.tokens() < 0) {
            refund(ended, charge.limits(), now);
        }
        boolean lapsed = renews ? !held.renew(charge.hold().id(), now) : ended == null;
        List<LimitResult> recharged = new ArrayList<>();
        for (int i = 0; i < charge.limits().size(); i++) {
            Usage usage = read(charge.limits().get(i), now, false);
            if (lapsed && renews) {
                recharged.add(new LimitResult(0, 0, 0, usage.charge(charge.cost())));
                keep(usage);
            } else if (lapsed && adjustment.tokens() == 0) {
                usage.recharge(
                        charge.cost(), adjustment.receipt().limits().get(i).refundToken());
                keep(usage);
            }
        }
        if (lapsed && renews) {
            held.put(charge.hold().id(), charge.cost(), adjustment.receipt().withLimits(recharged), now);
        }
    }

    /** The caller's plan may have changed since, so the hold's own limits are matched by their period. */
    private void refund(Holds.Entry hold, List<CompiledLimit> limits, long now) {
        ChargeResult receipt = hold.receipt();
        for (CompiledLimit limit : limits) {
            for (int i = 0; receipt != null && i < receipt.limits().size(); i++) {
                if (receipt.charge().limits().get(i).periodMicros() == limit.periodMicros()
                        && read(limit, now, true).resetMicros() > 0) {
                    Usage usage = read(limit, now, false);
                    refund(usage, hold.tokens(), receipt, i, now);
                    keep(usage);
                }
            }
        }
    }

    private void refund(Usage usage, long tokens, ChargeResult receipt, int index, long now) {
        LimitResult charged = receipt.limits().get(index);
        if (receipt.source() == source()) {
            usage.refund(tokens, charged.refundToken());
        } else if (now < receipt.atMicros() + charged.resetMicros()) {
            usage.refundRestored(tokens, charged.refundToken());
        }
    }

    /** Work that is still running takes its place again if that has lapsed, even past the limit. */
    private void changePlace(Adjustment adjustment, long now) {
        long id = adjustment.charge().hold().id();
        if (adjustment.place() == Change.RENEW) {
            placesAt(now).put(id, instances(), null, now);
        } else if (adjustment.place() == Change.END) {
            placesAt(now).remove(id);
        }
    }

    private Usage fresh(CompiledLimit limit, long now) {
        Usage usage = Usage.fresh(limit, now);
        return source() == ChargeResult.Source.LOCAL_SHARE ? new Share(this, usage) : usage;
    }

    private Holds holds() {
        if (holds == null) {
            holds = new Holds();
        }
        return holds;
    }

    private Holds places() {
        if (places == null) {
            places = new Holds();
        }
        return places;
    }

    private int indexOf(CompiledLimit limit) {
        int index = 0;
        while (index < usages.length && !usages[index].limit.slot().equals(limit.slot())) {
            index++;
        }
        return index;
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A refusal that is repeated to the same charges until they could pass, for at most a second, so that a flood does not
 * reach Redis. Other traffic can only lengthen a wait, so this is exact; the second bounds how long a refund or reset
 * on another instance goes unseen. A changed limit is compiled anew, and so makes other charges.
 */
final class CachedRefusal {
    private static final long LONGEST_MICROS = 1_000_000;
    private static final int BYTES_PER_CHARGE = 350;

    private final List<ChargeResult> results;
    private final int[] changes;
    private final long repliedMicros;
    private final long untilMicros;

    private CachedRefusal(List<ChargeResult> results, int[] changes, long repliedMicros, long untilMicros) {
        this.results = results;
        this.changes = changes;
        this.repliedMicros = repliedMicros;
        this.untilMicros = untilMicros;
    }

    /** How often each balance has changed so far. */
    static int[] changesOf(List<Balance> balances) {
        int[] changes = new int[balances.size()];
        Arrays.setAll(changes, i -> balances.get(i).changes());
        return changes;
    }

    /**
     * Returns null unless the results are a refusal by Redis that will last. Redis read its clock at some point during
     * the call, so the refusal expires from when it was asked for, and ages from when it was heard.
     *
     * @param changesBefore from before asking, so that a refund which overtook the refusal voids it
     */
    static @Nullable CachedRefusal of(
            List<ChargeResult> results,
            List<Balance> balances,
            int[] changesBefore,
            long askedMicros,
            LongSupplier clockMicros) {
        long lasts = 0;
        for (int i = 0; i < results.size(); i++) {
            ChargeResult result = results.get(i);
            if (result.source().isDegraded()) {
                return null;
            }
            lasts = result.vetoes() ? Math.max(lasts, result.certainRetryMicros()) : lasts;
        }
        if (lasts == 0) {
            return null;
        }
        // Across shards, the budgets that did not refuse were charged and refunded for this very request.
        int[] changes = changesOf(balances);
        for (int i = 0; i < changes.length; i++) {
            changes[i] = results.get(i).vetoes() ? changesBefore[i] : changes[i];
        }
        return new CachedRefusal(
                results, changes, clockMicros.getAsLong(), askedMicros + Math.min(lasts, LONGEST_MICROS));
    }

    /** Each balance keeps one refusal. Many API keys behind one address each find theirs under the key. */
    static @Nullable List<ChargeResult> find(List<StoreCharge> charges, @Nullable Balance[] balances, long nowMicros) {
        for (Balance balance : balances) {
            CachedRefusal cached = balance == null ? null : balance.refusal();
            List<ChargeResult> repeated = cached == null ? null : cached.repeatedTo(charges, balances, nowMicros);
            if (repeated != null) {
                return repeated;
            }
        }
        return null;
    }

    long bytes() {
        return (long) BYTES_PER_CHARGE * results.size();
    }

    /**
     * A flood from a refused address may invent a new API key for each request. A budget that this instance knows
     * nothing of is then left unread, since the request is refused whatever it has left.
     */
    private @Nullable List<ChargeResult> repeatedTo(
            List<StoreCharge> charges, @Nullable Balance[] balances, long nowMicros) {
        if (nowMicros < repliedMicros || nowMicros >= untilMicros || charges.size() != results.size()) {
            return null;
        }
        ChargeResult[] repeated = new ChargeResult[changes.length];
        for (int i = 0; i < repeated.length; i++) {
            StoreCharge charge = charges.get(i);
            ChargeResult result = results.get(i);
            Balance balance = balances[i];
            if (balance != null && balance.changes() == changes[i] && charge.asksTheSameAs(result.charge())) {
                repeated[i] = result.aged(nowMicros - repliedMicros);
            } else if ((balance == null || balance.isUnknown())
                    && !result.refuses()
                    && charge.compiled() == result.charge().compiled()) {
                repeated[i] = ChargeResult.unread(charge, ChargeResult.Source.STORE);
            } else {
                return null;
            }
        }
        return repeated.length == 1 ? List.of(repeated[0]) : List.of(repeated);
    }
}

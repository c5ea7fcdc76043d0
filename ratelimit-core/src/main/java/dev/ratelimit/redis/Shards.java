package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.FingerprintKey;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.StoreRequest.Intent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Spreads callers over shards. A decision that spans several asks them in turn, and refunds the earlier charges if a
 * later shard refuses. Global budgets are asked last, so that a refused caller never holds their tokens.
 */
final class Shards {
    static final ChargeResult[] NONE_AHEAD = {};

    private final List<Shard> shards;

    Shards(List<Shard> shards) {
        this.shards = shards;
    }

    /** For each charge, its result if its tolerance lets this instance admit it, and otherwise null. */
    ChargeResult[] admitAhead(List<StoreCharge> charges, List<Balance> balances, long nanos) {
        ChargeResult[] results = NONE_AHEAD;
        for (int i = 0; i < charges.size(); i++) {
            StoreCharge charge = charges.get(i);
            ChargeResult result = charge.compiled().leastTolerated() == 0
                    ? null
                    : of(charge).tryAdmitAhead(charge, balances.get(i), nanos);
            if (result != null) {
                results = results == NONE_AHEAD ? new ChargeResult[charges.size()] : results;
                results[i] = result;
            }
        }
        return results;
    }

    static boolean coversAll(ChargeResult[] ahead) {
        for (ChargeResult result : ahead) {
            if (result == null) {
                return false;
            }
        }
        return ahead != NONE_AHEAD;
    }

    /** Refunds the results that are charged, and replaces them with what they are then. */
    void refund(ChargeResult[] results) {
        for (int i = 0; i < results.length; i++) {
            if (results[i] != null && results[i].charged()) {
                of(results[i].charge()).adjust(Adjustment.refund(results[i]));
                results[i] = results[i].refunded();
            }
        }
    }

    /**
     * Decides the charges that have not been {@linkplain #admitAhead admitted ahead}, and refunds those if it refuses.
     */
    CompletableFuture<List<ChargeResult>> decide(StoreRequest request, List<Balance> balances, ChargeResult[] ahead) {
        List<StoreCharge> charges = request.charges();
        if (ahead == NONE_AHEAD && (shards.size() == 1 || charges.size() == 1)) {
            return (shards.size() == 1 ? shards.get(0) : of(charges.get(0))).decide(request, balances);
        }
        ChargeResult[] results = Arrays.copyOf(ahead, charges.size());
        Map<Shard, List<Integer>> positions = new LinkedHashMap<>();
        for (int i = 0; i < charges.size(); i++) {
            if (results[i] == null) {
                positions
                        .computeIfAbsent(of(charges.get(i)), shard -> new ArrayList<>())
                        .add(i);
            }
        }
        for (StoreCharge charge : charges) {
            if (charge.policy().isGlobal() && positions.containsKey(of(charge))) {
                Shard shard = of(charge);
                positions.put(shard, positions.remove(shard));
            }
        }
        SpanningDecision decision = new SpanningDecision(request, balances, results);
        CompletableFuture<Void> asked = CompletableFuture.completedFuture(null);
        int left = positions.size();
        for (Map.Entry<Shard, List<Integer>> part : positions.entrySet()) {
            boolean last = --left == 0;
            asked = asked.thenCompose(earlier -> decision.ask(part.getKey(), part.getValue(), last));
        }
        return asked.thenApply(all -> decision.conclude());
    }

    Shard of(StoreCharge charge) {
        return of(charge.policy(), charge.caller());
    }

    CompletableFuture<Void> resetAll(Policy policy) {
        return CompletableFuture.allOf(shards.stream()
                .map(shard -> shard.resetAll(
                        policy, balance -> of(policy, balance.key().caller()) == shard))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** By the caller alone, so that all of one caller's policies are decided in one call. Part of the stored format. */
    private Shard of(Policy policy, String caller) {
        if (FingerprintKey.is(caller)) {
            return shards.get(FingerprintKey.shardIn(caller) % shards.size());
        }
        int mixed = (policy.isGlobal() ? policy.id() : caller).hashCode() * 0x9E3779B9;
        return shards.get((int) ((Integer.toUnsignedLong(mixed) * shards.size()) >>> 32));
    }

    /** One decision on several shards, or partly within a tolerance. */
    private final class SpanningDecision {
        private final StoreRequest request;
        private final List<Balance> balances;
        private final ChargeResult[] results;
        private boolean vetoed;

        SpanningDecision(StoreRequest request, List<Balance> balances, ChargeResult[] results) {
            this.request = request;
            this.balances = balances;
            this.results = results;
        }

        /**
         * After a refusal the other shards are still asked, since the wait must hold for them too, and they may ban.
         */
        CompletableFuture<Void> ask(Shard shard, List<Integer> positions, boolean last) {
            List<StoreCharge> charges = positions.stream()
                    .map(request.charges()::get)
                    .map(charge -> last ? charge : heldIfItCouldBan(charge))
                    .toList();
            Intent intent = vetoed && request.intent() == Intent.CHARGE ? Intent.REFUSE : request.intent();
            return shard.decide(
                            request.with(charges, intent),
                            positions.stream().map(balances::get).toList())
                    .thenAccept(some -> {
                        IntStream.range(0, some.size()).forEach(i -> results[positions.get(i)] = some.get(i));
                        if (!vetoed && some.stream().anyMatch(ChargeResult::vetoes)) {
                            vetoed = true;
                            refund(results);
                        }
                    });
        }

        /** Ends the holds that were taken only for this decision's sake. */
        List<ChargeResult> conclude() {
            for (int i = 0; i < results.length; i++) {
                StoreCharge asked = request.charges().get(i);
                if (results[i].charge().hold().holdsTokens() && !asked.hold().holdsTokens()) {
                    if (results[i].charged()) {
                        of(asked).adjust(new Adjustment(results[i], 0, Adjustment.Change.END, Adjustment.Change.NONE));
                    }
                    results[i] = results[i].withCharge(asked);
                }
            }
            return List.of(results);
        }

        /** Until the later shards have admitted the request, its tokens must not count towards a ban. */
        private StoreCharge heldIfItCouldBan(StoreCharge charge) {
            boolean needsHold = charge.compiled().banMicros() > 0
                    && charge.cost() > 0
                    && !charge.hold().holdsTokens();
            return needsHold ? charge.withHold(charge.hold().asStage()) : charge;
        }
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Spreads callers over shards. A decision that spans several asks them in turn, and hands the earlier charges back if
 * a later shard refuses. Global budgets are asked last, so that a refused caller never holds their tokens.
 */
final class Shards implements UsageStore {
    private final List<UsageStore> shards;

    Shards(List<UsageStore> shards) {
        this.shards = shards;
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        if (ask.claims().size() == 1) {
            return shardOf(ask.claims().get(0)).decide(ask);
        }
        Map<UsageStore, List<Integer>> positions = new LinkedHashMap<>();
        for (int i = 0; i < ask.claims().size(); i++) {
            positions
                    .computeIfAbsent(shardOf(ask.claims().get(i)), shard -> new ArrayList<>())
                    .add(i);
        }
        for (StoreCharge claim : ask.claims()) {
            if (claim.quota().policy().isGlobal()) {
                UsageStore shard = shardOf(claim);
                positions.put(shard, positions.remove(shard));
            }
        }
        Tour tour = new Tour(ask);
        CompletableFuture<Void> asked = CompletableFuture.completedFuture(null);
        for (Map.Entry<UsageStore, List<Integer>> stop : positions.entrySet()) {
            asked = asked.thenCompose(earlier -> tour.visit(stop.getKey(), stop.getValue()));
        }
        return asked.thenApply(all -> Arrays.asList(tour.answers));
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        adjustments.forEach(adjustment -> shardOf(adjustment.receipt().claim()).adjust(List.of(adjustment)));
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        return shardOf(claim).reset(claim);
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return CompletableFuture.allOf(
                shards.stream().map(shard -> shard.resetAll(policy)).toArray(CompletableFuture<?>[]::new));
    }

    /** By the caller alone, so that all of one caller's policies are decided in one call. Part of the stored format. */
    private UsageStore shardOf(StoreCharge claim) {
        Policy policy = claim.quota().policy();
        int mixed = (policy.isGlobal() ? policy.id() : claim.caller()).hashCode() * 0x9E3779B9;
        return shards.get((int) ((Integer.toUnsignedLong(mixed) * shards.size()) >>> 32));
    }

    /** One decision's way through its shards. */
    private final class Tour {
        private final StoreRequest ask;
        private final ChargeResult[] answers;
        private final long beganNanos = System.nanoTime();
        private boolean vetoed;

        Tour(StoreRequest ask) {
            this.ask = ask;
            this.answers = new ChargeResult[ask.claims().size()];
        }

        /** After a refusal the other shards are still read, since the wait must hold for them too. */
        CompletableFuture<Void> visit(UsageStore shard, List<Integer> positions) {
            List<StoreCharge> claims = positions.stream().map(ask.claims()::get).toList();
            long waited = ask.waitedNanos() + System.nanoTime() - beganNanos;
            return shard.decide(new StoreRequest(claims, ask.peek() || vetoed, waited))
                    .thenAccept(some -> {
                        IntStream.range(0, some.size()).forEach(i -> answers[positions.get(i)] = some.get(i));
                        if (!vetoed && some.stream().anyMatch(ChargeResult::vetoes)) {
                            vetoed = true;
                            handBack();
                        }
                    });
        }

        private void handBack() {
            for (int i = 0; i < answers.length; i++) {
                if (answers[i] != null && answers[i].charged()) {
                    adjust(List.of(Adjustment.handBack(answers[i])));
                    answers[i] = answers[i].handedBack();
                }
            }
        }
    }
}

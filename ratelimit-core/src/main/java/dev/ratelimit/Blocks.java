package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.ChargeResult.Source;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Refuses blocked callers before the store is asked, so that a block costs Redis nothing and holds in an outage. */
final class Blocks {
    private Blocks() {}

    static CompletableFuture<List<ChargeResult>> decide(UsageStore store, StoreRequest request) {
        for (int i = 0; i < request.charges().size(); i++) {
            if (request.charges().get(i).compiled().isBlocked()) {
                return decideAroundBlocks(store, request);
            }
        }
        return store.decide(request);
    }

    /** The other charges still go to the store if the block is only in shadow, or if they are only looked at. */
    private static CompletableFuture<List<ChargeResult>> decideAroundBlocks(UsageStore store, StoreRequest request) {
        List<StoreCharge> charges = request.charges();
        List<StoreCharge> others = charges.stream()
                .filter(charge -> !charge.compiled().isBlocked())
                .toList();
        boolean refused = charges.stream()
                .anyMatch(charge ->
                        charge.compiled().isBlocked() && !charge.compiled().isShadow());
        CompletableFuture<List<ChargeResult>> rest =
                others.isEmpty() || (refused && request.intent() != StoreRequest.Intent.PEEK)
                        ? CompletableFuture.completedFuture(others.stream()
                                .map(charge -> ChargeResult.unread(charge, Source.STORE))
                                .toList())
                        : store.decide(request.with(others, request.intent()));
        return rest.thenApply(results -> {
            Iterator<ChargeResult> next = results.iterator();
            List<ChargeResult> all = new ArrayList<>();
            for (StoreCharge charge : charges) {
                all.add(charge.compiled().isBlocked() ? ChargeResult.unread(charge, Source.STORE) : next.next());
            }
            return all;
        });
    }
}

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
        for (int i = 0; i < request.claims().size(); i++) {
            if (request.claims().get(i).quota().isBlocked()) {
                return decideAroundBlocks(store, request);
            }
        }
        return store.decide(request);
    }

    /** The other charges still go to the store if the block is only in shadow, or if they are only looked at. */
    private static CompletableFuture<List<ChargeResult>> decideAroundBlocks(UsageStore store, StoreRequest request) {
        List<StoreCharge> charges = request.claims();
        List<StoreCharge> others =
                charges.stream().filter(charge -> !charge.quota().isBlocked()).toList();
        boolean refused = charges.stream()
                .anyMatch(
                        charge -> charge.quota().isBlocked() && !charge.quota().isShadow());
        CompletableFuture<List<ChargeResult>> rest = others.isEmpty() || (refused && !request.peek())
                ? CompletableFuture.completedFuture(others.stream()
                        .map(charge -> ChargeResult.unread(charge, Source.STORE))
                        .toList())
                : store.decide(new StoreRequest(others, request.peek(), request.waitedNanos()));
        return rest.thenApply(results -> {
            Iterator<ChargeResult> next = results.iterator();
            List<ChargeResult> all = new ArrayList<>();
            for (StoreCharge charge : charges) {
                all.add(charge.quota().isBlocked() ? ChargeResult.unread(charge, Source.STORE) : next.next());
            }
            return all;
        });
    }
}

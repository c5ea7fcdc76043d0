package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Asks the remote ledger while it is up, and the standby when it is down or fails, so that no decision fails. */
final class Failover implements UsageStore {
    private final Remote remote;
    private final LocalFallback fallback;
    private final AtomicInteger finishedResets = new AtomicInteger();

    public Failover(Remote remote, LocalFallback fallback) {
        this.remote = remote;
        this.fallback = fallback;
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        if (!remote.isUp()) {
            return CompletableFuture.completedFuture(fallback.decide(ask, remote.instances()));
        }
        int resetsBefore = finishedResets.get();
        return remote.decide(ask).handle((answers, failure) -> {
            if (failure != null) {
                return fallback.decide(ask, remote.instances());
            }
            fallback.observe(answers);
            if (finishedResets.get() != resetsBefore) {
                // The answers may be older than that reset.
                ask.claims().forEach(fallback::forgetRefusal);
            }
            return answers;
        });
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        boolean up = remote.isUp();
        List<Adjustment> toRemote = new ArrayList<>(adjustments.size());
        for (Adjustment adjustment : adjustments) {
            if (adjustment.receipt().source() == ChargeResult.Source.STORE) {
                fallback.observe(adjustment, up, remote.instances());
                toRemote.add(adjustment);
            } else {
                fallback.adjustOwn(adjustment);
            }
        }
        if (up && !toRemote.isEmpty()) {
            remote.adjust(toRemote);
        }
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        fallback.reset(claim);
        return thenForget(remote.reset(claim), () -> fallback.forgetRefusal(claim));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        fallback.resetAll(policy);
        return thenForget(remote.resetAll(policy), () -> fallback.forgetRefusals(policy));
    }

    /** Afterwards, since Redis goes on refusing until the reset has reached it. */
    private CompletableFuture<Void> thenForget(CompletableFuture<Void> reset, Runnable forgetRefusals) {
        return reset.whenComplete((done, failure) -> {
            finishedResets.incrementAndGet();
            forgetRefusals.run();
        });
    }
}

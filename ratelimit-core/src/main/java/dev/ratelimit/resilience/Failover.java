package dev.ratelimit.resilience;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Answer;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.Ledger;
import dev.ratelimit.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Asks the remote ledger while it is up, and the standby when it is down or fails, so that no decision fails. */
public final class Failover implements Ledger {
    private final Remote remote;
    private final Standby standby;
    private final AtomicInteger finishedResets = new AtomicInteger();

    public Failover(Remote remote, Standby standby) {
        this.remote = remote;
        this.standby = standby;
    }

    @Override
    public CompletableFuture<List<Answer>> decide(Ask ask) {
        if (!remote.isUp()) {
            return CompletableFuture.completedFuture(standby.decide(ask, remote.instances()));
        }
        int resetsBefore = finishedResets.get();
        return remote.decide(ask).handle((answers, failure) -> {
            if (failure != null) {
                return standby.decide(ask, remote.instances());
            }
            standby.observe(answers);
            if (finishedResets.get() != resetsBefore) {
                // The answers may be older than that reset.
                ask.claims().forEach(standby::forgetRefusal);
            }
            return answers;
        });
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        boolean up = remote.isUp();
        List<Adjustment> toRemote = new ArrayList<>(adjustments.size());
        for (Adjustment adjustment : adjustments) {
            if (adjustment.receipt().source() == Answer.Source.STORE) {
                standby.observe(adjustment, up, remote.instances());
                toRemote.add(adjustment);
            } else {
                standby.adjustOwn(adjustment);
            }
        }
        if (up && !toRemote.isEmpty()) {
            remote.adjust(toRemote);
        }
    }

    @Override
    public CompletableFuture<Void> reset(Claim claim) {
        standby.reset(claim);
        return thenForget(remote.reset(claim), () -> standby.forgetRefusal(claim));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        standby.resetAll(policy);
        return thenForget(remote.resetAll(policy), () -> standby.forgetRefusals(policy));
    }

    /** Afterwards, since Redis goes on refusing until the reset has reached it. */
    private CompletableFuture<Void> thenForget(CompletableFuture<Void> reset, Runnable forgetRefusals) {
        return reset.whenComplete((done, failure) -> {
            finishedResets.incrementAndGet();
            forgetRefusals.run();
        });
    }
}

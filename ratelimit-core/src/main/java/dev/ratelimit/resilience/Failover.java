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

/** Asks the remote ledger while it is up, and the standby when it is down or fails, so that no decision fails. */
public final class Failover implements Ledger {
    private final Remote remote;
    private final Standby standby;

    public Failover(Remote remote, Standby standby) {
        this.remote = remote;
        this.standby = standby;
    }

    @Override
    public CompletableFuture<List<Answer>> decide(Ask ask) {
        if (!remote.isUp()) {
            return CompletableFuture.completedFuture(standby.decide(ask, remote.instances()));
        }
        return remote.decide(ask).handle((answers, failure) -> {
            if (failure != null) {
                return standby.decide(ask, remote.instances());
            }
            standby.observe(answers);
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
        // Afterwards, since a refusal may still be on its way.
        return remote.reset(claim).whenComplete((done, failure) -> standby.forgetRefusal(claim));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        standby.resetAll(policy);
        return remote.resetAll(policy).whenComplete((done, failure) -> standby.forgetRefusals(policy));
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.memory.AccountTable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Tells one shard's Redis what was admitted, refunded and settled without it. */
final class Reporter {
    /**
     * The next round waits for this one's reply, so live requests are behind a few milliseconds of Redis's work at
     * most.
     */
    private static final int JOBS_PER_ROUND = CallPacing.MAX_WORK_IN_FLIGHT / 2;

    private final Shard shard;
    private final AccountTable<Balance> balances;
    private final Batcher batcher;
    private final Executor background;

    Reporter(Shard shard, AccountTable<Balance> balances, Batcher batcher, Executor background) {
        this.shard = shard;
        this.balances = balances;
        this.batcher = batcher;
        this.background = background;
    }

    /** Reports on one budget now, if there is anything and Redis is up. What is submitted afterwards runs after it. */
    void report(Balance balance) {
        if (balance.hasUnreportedFor(shard) && batcher.isUp()) {
            enqueue(balance, new ArrayList<>());
            batcher.sendQueued();
        }
    }

    /** Reports on every budget. It completes when Redis has it all, or is down again. */
    CompletableFuture<Void> catchUp() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        background.execute(() -> round(balances.iterator(), done));
        return done;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A job that fails is noted as unreported again.
    private void round(Iterator<Balance> rest, CompletableFuture<Void> done) {
        List<Job> jobs = new ArrayList<>();
        while (rest.hasNext() && jobs.size() < JOBS_PER_ROUND && batcher.isUp()) {
            Balance balance = rest.next();
            if (balance.hasUnreportedFor(shard)) {
                enqueue(balance, jobs);
            }
        }
        if (jobs.isEmpty()) {
            done.complete(null);
        } else {
            batcher.sendQueued();
            jobs.get(jobs.size() - 1).whenCompleteAsync((results, failure) -> round(rest, done), background);
        }
    }

    /** The balance stays marked until all is queued, so that no decision on it can get in between. */
    private void enqueue(Balance opened, List<Job> jobs) {
        balances.update(opened, balance -> {
            long now = shard.nowMicros();
            balance.handOverUnreported(now, correction -> {
                Job job = new Job(correction);
                return batcher.enqueue(job) && jobs.add(job);
            });
        });
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Command;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Admits charges on one shard without waiting for Redis, and reports them within a second.
 *
 * <p>With a tolerance of 5% on 1,000 tokens and five instances, each may be 10 tokens ahead of Redis, so all together
 * are at most 50. Each reply brings a new balance, and an instance stops spending ahead once that shows under 50 left.
 */
final class Tolerance {
    /** The rest of the second is for the next round and its calls, and for a busy instance to catch up. */
    private static final long REPORT_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(600);

    private static final long LATE_NANOS = TimeUnit.MILLISECONDS.toNanos(350);
    private static final long ROUND_MILLIS = 50;

    private final Shard shard;
    private final Batcher batcher;
    private final Executor background;
    private final Executor nextRound;

    /** In the order in which they fall due. It keeps a balance that the table drops, until that has been reported. */
    private final Queue<Due> toReport = new ConcurrentLinkedQueue<>();

    /** Balances that a full table has dropped with tokens unsent. Their successors know nothing of those. */
    private final Queue<Balance> dropped = new ConcurrentLinkedQueue<>();

    private final AtomicBoolean roundIsComing = new AtomicBoolean();

    private record Due(Balance balance, long nanos) {}

    private record Sent(Balance balance, Command.Spend spend, Job job) {}

    Tolerance(Shard shard, Batcher batcher, Executor background) {
        this.shard = shard;
        this.batcher = batcher;
        this.background = background;
        this.nextRound = CompletableFuture.delayedExecutor(ROUND_MILLIS, TimeUnit.MILLISECONDS, background);
    }

    /**
     * Returns null if Redis must decide. The present is given by this JVM's timer and by Redis's clock, since reading
     * it again for each use would take a third of the time.
     */
    @Nullable
    ChargeResult tryAdmit(StoreCharge charge, Balance balance, long nanos, long now) {
        long mayBeAhead = charge.compiled().leastTolerated() / shard.instances();
        if (mayBeAhead == 0 || isBehind(nanos)) {
            return null;
        }
        ChargeResult result;
        boolean isHalfSpent;
        synchronized (balance) {
            result = balance.spendAhead(charge, mayBeAhead, now);
            SpentAhead ahead = balance.ahead();
            if (result == null || ahead == null) {
                return null;
            }
            // Reporting at half lets the other half serve requests while the report is on its way.
            isHalfSpent = 2 * ahead.unsent() >= mayBeAhead;
            if (ahead.queuedIn == null) {
                ahead.queuedIn = this;
                toReport.add(new Due(balance, nanos + REPORT_AFTER_NANOS));
                scheduleRound();
            }
        }
        if (isHalfSpent) {
            report(balance);
        }
        return result;
    }

    /** Refunds tokens that have not been reported yet. Returns false for any other correction. */
    boolean takeBack(Balance balance, Adjustment adjustment) {
        synchronized (balance) {
            SpentAhead ahead = balance.ahead();
            return adjustment.tokens() < 0
                    && ahead != null
                    && ahead.takeBack(-adjustment.tokens(), adjustment.receipt().atMicros());
        }
    }

    /** Reports on one budget now. What is submitted afterwards runs after it. */
    void report(Balance balance) {
        List<Sent> sent = new ArrayList<>(1);
        enqueueDropped(sent);
        enqueue(balance, sent);
        send(sent, () -> {});
    }

    /**
     * Has a dropped balance reported before Redis is next asked about any tolerant budget. Otherwise its successor
     * would be told a balance without these tokens, and spend a whole part on top of them.
     */
    void reportSoon(Balance balance) {
        dropped.add(balance);
    }

    /** Reports on every budget, whether or not it is due. */
    CompletableFuture<Void> reportAll() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        background.execute(() -> round(true, () -> done.complete(null)));
        return done;
    }

    /**
     * Requests that never wait can leave the reports no CPU. Once those are about to be late, requests ask Redis
     * instead, and their waiting lets the reports catch up.
     */
    private boolean isBehind(long nanos) {
        Due oldest = toReport.peek();
        return oldest != null && nanos - oldest.nanos > LATE_NANOS;
    }

    private void scheduleRound() {
        if (!roundIsComing.get() && !toReport.isEmpty() && roundIsComing.compareAndSet(false, true)) {
            nextRound.execute(() -> round(false, () -> {
                roundIsComing.set(false);
                scheduleRound();
            }));
        }
    }

    /**
     * Sends what can be in flight at once, and then waits for the replies, so that live requests are never behind more
     * than that.
     */
    private void round(boolean everything, Runnable whenDone) {
        List<Sent> sent = new ArrayList<>();
        long now = System.nanoTime();
        int work = enqueueDropped(sent);
        for (Due due;
                work < CallPacing.MAX_WORK_IN_FLIGHT
                        && (due = toReport.peek()) != null
                        && (everything || now - due.nanos >= 0); ) {
            toReport.remove();
            synchronized (due.balance) {
                Objects.requireNonNull(due.balance.ahead()).queuedIn = null;
            }
            work += enqueue(due.balance, sent);
        }
        send(sent, sent.isEmpty() ? whenDone : () -> round(everything, whenDone));
    }

    private int enqueueDropped(List<Sent> sent) {
        int work = 0;
        for (Balance balance; (balance = dropped.poll()) != null; ) {
            work += enqueue(balance, sent);
        }
        return work;
    }

    /** Returns the work that it has queued. */
    private int enqueue(Balance balance, List<Sent> sent) {
        Job job;
        Command.Spend spend;
        synchronized (balance) {
            spend = balance.sendSpentAhead();
            if (spend == null) {
                return 0;
            }
            job = new Job(spend);
            if (batcher.enqueue(job)) {
                sent.add(new Sent(balance, spend, job));
                return job.work;
            }
        }
        job.cancel(false);
        ended(new Sent(balance, spend, job));
        shard.notRun(spend);
        shard.report(balance);
        return 0;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The batcher keeps what an outage cuts short.
    private void send(List<Sent> sent, Runnable then) {
        if (sent.isEmpty()) {
            then.run();
            return;
        }
        batcher.sendQueued();
        CompletableFuture.allOf(sent.stream().map(Sent::job).toArray(CompletableFuture<?>[]::new))
                .whenCompleteAsync(
                        (done, failure) -> {
                            sent.forEach(this::ended);
                            then.run();
                        },
                        background);
    }

    /** If an outage has come first, the share is made while it can still see these tokens as spent. */
    private void ended(Sent sent) {
        boolean failed = sent.job.isCompletedExceptionally();
        synchronized (sent.balance) {
            if (failed) {
                sent.balance.share(
                        shard.instancesUsing(sent.spend.charge().policy()), shard.lastSequence(), shard.nowMicros());
            }
            sent.balance.recordSpend(sent.spend, failed ? null : sent.job.join().get(0), sent.job.sequence);
        }
    }
}

package dev.ratelimit;

import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.Hold;
import dev.ratelimit.store.UsageStore;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Renews holds while their work runs, however long that takes. Work runs until it is finished, or until nothing refers
 * to its {@link Decision} any more, so that nobody could finish it.
 */
final class HoldRenewer {
    /** A third of the lease, so that two renewals can be late or lost. */
    private static final long RENEW_NANOS = Hold.LEASE_MICROS / 3 * 1000;

    /** Runs on the JDK's timer thread, which no slow listener can occupy. A round only queues its renewals. */
    private static final Executor IN_A_SECOND = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);

    private final UsageStore store;
    private final Queue<Watched> watched = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    private static final class Watched extends WeakReference<Receipts> {
        long renewedNanos = System.nanoTime();

        Watched(Receipts receipts) {
            super(receipts);
        }
    }

    HoldRenewer(UsageStore store) {
        this.store = store;
    }

    void watch(Receipts receipts) {
        watched.add(new Watched(receipts));
        scheduleRound();
    }

    private void scheduleRound() {
        if (!scheduled.get() && !watched.isEmpty() && scheduled.compareAndSet(false, true)) {
            IN_A_SECOND.execute(this::round);
        }
    }

    private void round() {
        try {
            watched.removeIf(each -> !renewIfDue(each));
        } finally {
            scheduled.set(false);
            scheduleRound();
        }
    }

    /** Returns whether anything is still held. */
    private boolean renewIfDue(Watched each) {
        Receipts receipts = each.get();
        if (receipts == null) {
            return false;
        }
        // Sent under the monitor: a renewal that reached the store after the work's end would take its place again.
        synchronized (receipts) {
            if (receipts.hasHolds() && System.nanoTime() - each.renewedNanos >= RENEW_NANOS) {
                each.renewedNanos = System.nanoTime();
                List<Adjustment> renewals = new ArrayList<>();
                receipts.renew(renewals);
                store.adjust(renewals);
            }
            return receipts.hasHolds();
        }
    }
}

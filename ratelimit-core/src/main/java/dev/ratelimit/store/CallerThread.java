package dev.ratelimit.store;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;

/**
 * An executor that runs its tasks on the thread that made it, while that thread waits for a result. A blocking caller
 * has to be woken anyway, so it does the work that follows a reply itself, and Redis's reply thread does none of it.
 */
public final class CallerThread implements Executor {
    private final Thread owner = Thread.currentThread();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    /** Set when the owner has stopped waiting. What follows a reply must still run, to refund it. */
    private volatile boolean abandoned;

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (abandoned) {
            passTasksOn();
        } else {
            LockSupport.unpark(owner);
        }
    }

    /** Runs tasks until one of them has completed the result. An interrupt is kept for later, as in {@code join}. */
    public <T> T await(CompletableFuture<T> result) {
        boolean interrupted = false;
        while (!runUntilDone(result)) {
            interrupted = true;
        }
        if (interrupted) {
            owner.interrupt();
        }
        return result.join();
    }

    /** As {@link #await}, but an interrupt cancels the result and ends the wait. */
    public <T> T awaitInterruptibly(CompletableFuture<T> result) throws InterruptedException {
        if (runUntilDone(result)) {
            return result.join();
        }
        result.cancel(false);
        abandoned = true;
        passTasksOn();
        throw new InterruptedException();
    }

    /** Returns false if the thread was interrupted first. */
    private boolean runUntilDone(CompletableFuture<?> result) {
        while (!result.isDone()) {
            Runnable task = tasks.poll();
            if (task != null) {
                task.run();
            } else if (Thread.interrupted()) {
                return false;
            } else {
                LockSupport.park(this);
            }
        }
        return true;
    }

    private void passTasksOn() {
        for (Runnable task; (task = tasks.poll()) != null; ) {
            ForkJoinPool.commonPool().execute(task);
        }
    }
}

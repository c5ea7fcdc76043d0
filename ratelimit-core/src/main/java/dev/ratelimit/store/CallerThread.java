package dev.ratelimit.store;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/**
 * An executor that runs its tasks on the thread that made it, while that thread waits for a result. A blocking caller
 * has to be woken anyway, so it does the work that follows a reply itself, and Redis's reply thread does none of it.
 */
public final class CallerThread implements Executor {
    private final Thread owner = Thread.currentThread();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        LockSupport.unpark(owner);
    }

    /** Runs tasks until one of them has completed the result. An interrupt is kept for later, as in {@code join}. */
    public <T> T await(CompletableFuture<T> result) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return awaitInterruptibly(result);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                owner.interrupt();
            }
        }
    }

    /** As {@link #await}, but an interrupt ends the wait. */
    public <T> T awaitInterruptibly(CompletableFuture<T> result) throws InterruptedException {
        while (!result.isDone()) {
            Runnable task = tasks.poll();
            if (task != null) {
                task.run();
            } else if (Thread.interrupted()) {
                throw new InterruptedException();
            } else {
                LockSupport.park(this);
            }
        }
        return result.join();
    }
}

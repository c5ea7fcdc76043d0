package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.Command;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Reply;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreRequest;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * One shard's queue, which outlasts its connections. It batches without a timer: with no call in flight a job leaves
 * at once, and otherwise jobs gather while Redis works and leave together. Whoever finds something to send sends it.
 */
final class Batcher {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());

    /** Each call in flight has a receipt key to itself, and the probe has the last. */
    private static final int MAX_CALLS = 32;

    /** Takes over what an outage has cut short. */
    interface Leftovers {
        /** Redis has not run this correction, and never will unless it is submitted again. */
        void notRun(Command.Correction correction);

        /** Redis ran a decision that was then made again without it. */
        void ranUnheard(List<ChargeResult> results);
    }

    private final KeyLayout layout;
    private final ShardSettings settings;
    private final ShardClock clock;
    private final Leftovers leftovers;
    private final byte[][] receiptKeys = new byte[MAX_CALLS + 1][];
    private final CallPacing pacing = new CallPacing();
    private final Deque<Job> queue = new ArrayDeque<>();
    private final Deque<BatchCall> inFlight = new ArrayDeque<>();
    private final BitSet slotsInUse = new BitSet();

    /** The calls that were in flight when an outage began. */
    private final Queue<BatchCall> inDoubt = new ConcurrentLinkedQueue<>();

    private int queuedWork;
    private long lastSequence;
    private long lastCallNumber;

    /** Null while a connection is being made. Unless Redis is down, jobs wait for it. */
    private @Nullable Session session;

    private volatile boolean down;

    /** One thread sends at a time, so that calls keep their jobs' order. */
    private boolean sending;

    private @Nullable Thread lastSender;

    private record Outgoing(BatchCall call, Session session) {}

    Batcher(KeyLayout layout, ShardSettings settings, ShardClock clock, Leftovers leftovers) {
        this.layout = layout;
        this.settings = settings;
        this.clock = clock;
        this.leftovers = leftovers;
        String instance = UUID.randomUUID().toString();
        Arrays.setAll(receiptKeys, slot -> layout.receipt(instance, slot));
    }

    boolean isUp() {
        return !down;
    }

    /** Returns false, and leaves the job as it is, if Redis is down. */
    boolean submit(Job job) {
        Outgoing due;
        synchronized (this) {
            if (!enqueue(job)) {
                return false;
            }
            due = takeIfDue();
        }
        sendWhileDue(due);
        return true;
    }

    /** As {@link #submit}, for a caller who holds a lock and calls {@link #sendQueued} once it has let go. */
    synchronized boolean enqueue(Job job) {
        if (!down) {
            job.sequence = ++lastSequence;
            queue.addLast(job);
            queuedWork += job.work;
        }
        return !down;
    }

    void sendQueued() {
        sendWhileDue(takeIfDue());
    }

    synchronized long lastSequence() {
        return lastSequence;
    }

    /** Completes once Redis has run all that was submitted before. */
    CompletableFuture<?> flush() {
        Job nothing = new Job(new Command.Decide(List.of(), StoreRequest.Intent.PEEK));
        return submit(nothing)
                ? nothing
                : CompletableFuture.failedFuture(new StoreUnavailableException("Redis is unavailable", null));
    }

    /** Runs the decision script with nothing to decide, which loads it and reads Redis's clock. It blocks. */
    void probe(Session opened, Duration timeout) {
        BatchCall call = newCall(List.of(), MAX_CALLS);
        clock.observe(call.read(call.send(opened, timeout).join()).atMicros(), call.createdMicros);
    }

    byte[][] receiptKeys() {
        return receiptKeys;
    }

    /** Lets jobs wait for the next connection. Returns false if a call has now failed on two. */
    synchronized boolean awaitConnection() {
        session = null;
        return inFlight.stream().noneMatch(call -> call.resent);
    }

    /** Begins an outage, and fails every job. */
    void fail(Throwable cause) {
        List<Job> unsent;
        List<BatchCall> sent;
        synchronized (this) {
            down = true;
            session = null;
            unsent = List.copyOf(queue);
            sent = List.copyOf(inFlight);
            queue.clear();
            queuedWork = 0;
            sent.forEach(this::remove);
            inDoubt.addAll(sent);
        }
        sent.forEach(call -> call.jobs.forEach(job -> job.completeExceptionally(cause)));
        unsent.forEach(job -> job.completeExceptionally(cause));
        unsent.forEach(this::notRun);
    }

    /**
     * Finds out what became of the calls that an outage cut short, and sends again those that still wait. It blocks.
     */
    void recover(Session opened, Duration timeout) {
        for (BatchCall call; (call = inDoubt.peek()) != null; inDoubt.remove()) {
            if (call.canBeAskedAfter()) {
                List<Job> jobs = call.jobs;
                call.askAfter(opened, timeout)
                        .ifPresentOrElse(reply -> ranUnheard(jobs, reply), () -> jobs.forEach(this::notRun));
            } else {
                LOG.log(
                        Level.WARNING,
                        "Redis no longer knows whether it ran " + call.jobs.size()
                                + " decisions and corrections that were in flight when the outage began. They are not sent again");
            }
        }
        List<BatchCall> waiting;
        synchronized (this) {
            waiting = List.copyOf(inFlight);
        }
        for (BatchCall call : waiting) {
            call.resent = true;
            send(new Outgoing(call, opened));
        }
    }

    boolean hasCallsInDoubt() {
        return !inDoubt.isEmpty();
    }

    /** Takes jobs again. {@link #sendQueued} sends those that have waited. */
    synchronized void resume(Session opened) {
        session = opened;
        down = false;
    }

    private void notRun(Job job) {
        // A renewal that was sent again could come after its hold's end. The next is due within seconds anyway.
        boolean isRenewal = job.command instanceof Command.Adjust adjust
                && adjust.adjustment().onlyRenews();
        if (job.command instanceof Command.Correction correction && !isRenewal) {
            leftovers.notRun(correction);
        }
    }

    private void ranUnheard(List<Job> jobs, Reply reply) {
        for (Job job : jobs) {
            List<ChargeResult> results = reply.next(job.command);
            if (job.command instanceof Command.Decide) {
                leftovers.ranUnheard(results);
            }
        }
    }

    private void sendWhileDue(@Nullable Outgoing first) {
        for (Outgoing next = first; next != null; next = afterSending()) {
            send(next);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure ends the session, and the link then settles its calls.
    private void send(Outgoing outgoing) {
        long sent = settings.tripNanos().getAsLong();
        try {
            outgoing.call
                    .send(outgoing.session, settings.watchdog().timeout())
                    .thenAccept(bytes ->
                            answered(outgoing.call, bytes, settings.tripNanos().getAsLong() - sent))
                    .exceptionally(failure -> failSession(outgoing, failure));
        } catch (RuntimeException | Error e) {
            failSession(outgoing, e);
        }
    }

    private static @Nullable Void failSession(Outgoing outgoing, Throwable failure) {
        outgoing.session.fail(failure);
        return null;
    }

    private void answered(BatchCall call, byte[] bytes, long tripNanos) {
        Outgoing due;
        synchronized (this) {
            // A reply with nothing in it is for a call that had been given up.
            if (bytes.length == 0 && inFlight.contains(call)) {
                throw new StoreUnavailableException("Redis took a new call for an old one", null);
            }
            if (!remove(call)) {
                return;
            }
            pacing.timed(tripNanos);
            // Calls must leave in order. This is Netty's thread, which writes at once, while any other only queues its
            // write for Netty. So it sends only if it sent the last call too, or if no call is left to overtake.
            due = inFlight.isEmpty() || lastSender == Thread.currentThread() ? takeIfDue() : null;
        }
        // The next call goes first, so that Redis works while this one's threads are woken.
        sendWhileDue(due);
        settings.listeners().tell(listener -> listener.called(call.jobs.size(), tripNanos));
        try {
            Reply reply = call.read(bytes);
            clock.observe(reply.atMicros(), call.createdMicros);
            call.jobs.forEach(job -> job.complete(reply.next(job.command)));
        } catch (RuntimeException e) {
            call.jobs.forEach(job -> job.completeExceptionally(e));
            throw new StoreUnavailableException("its reply could not be read", e);
        }
    }

    private synchronized @Nullable Outgoing afterSending() {
        sending = false;
        return takeIfDue();
    }

    private synchronized @Nullable Outgoing takeIfDue() {
        Session current = session;
        if (current == null || sending || queue.isEmpty() || !isDue(current)) {
            return null;
        }
        List<Job> jobs = new ArrayList<>(Math.min(queue.size(), CallPacing.MAX_WORK));
        int work = 0;
        do {
            work += queue.getFirst().work;
            jobs.add(queue.removeFirst());
        } while (!queue.isEmpty() && work + queue.getFirst().work <= CallPacing.MAX_WORK);
        queuedWork -= work;
        BatchCall call = newCall(jobs, slotsInUse.nextClearBit(0));
        slotsInUse.set(call.slot);
        inFlight.addLast(call);
        pacing.sent(call);
        sending = true;
        lastSender = Thread.currentThread();
        return new Outgoing(call, current);
    }

    private boolean isDue(Session current) {
        return inFlight.isEmpty()
                || (inFlight.size() < Math.min(MAX_CALLS, current.maxCallsInFlight())
                        && pacing.isWorthAnotherCall(queuedWork));
    }

    private synchronized BatchCall newCall(List<Job> jobs, int slot) {
        return new BatchCall(jobs, slot, ++lastCallNumber, receiptKeys[slot], layout, settings.clock());
    }

    private boolean remove(BatchCall call) {
        boolean wasInFlight = inFlight.remove(call);
        if (wasInFlight) {
            slotsInUse.clear(call.slot);
            pacing.ended(call);
        }
        return wasInFlight;
    }
}

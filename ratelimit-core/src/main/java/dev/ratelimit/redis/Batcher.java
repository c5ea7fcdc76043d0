package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Batch;
import dev.ratelimit.redis.script.Job;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.StoreRequest;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Batches without a timer. With no call in flight a job leaves at once. Otherwise jobs gather while Redis works,
 * and leave together. There is no sending thread: whoever finds something to send sends it.
 */
final class Batcher {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());

    /** Holds Redis for about a millisecond. */
    private static final int MAX_WORK = 200;

    /** About what a call costs this instance and Redis together, whatever it carries. */
    private static final long CALL_NANOS = 100_000;

    /** Also bounds the harm while only slow trips have been seen, as in a JVM that has just started. */
    private static final int MAX_DISTANCE = 16;

    /** Keeps Redis busy, and bounds what a silent one may still run after the requests have given up. */
    private static final int MAX_WORK_IN_FLIGHT = 5 * MAX_WORK;

    private final Session session;
    private final KeyLayout layout;
    private final ShardSettings settings;
    private final Deque<Job> queue = new ArrayDeque<>();
    private int queuedWork;
    private int callsInFlight;
    private int workInFlight;
    private long shortestTripNanos = Long.MAX_VALUE;

    /** How many calls' cost one round trip is worth: 0 on loopback, and about 12 across zones. */
    private long distance;

    /** One thread sends at a time, so that calls keep their jobs' order. */
    private boolean sending;

    private @Nullable Thread lastSender;

    Batcher(Session session, KeyLayout layout, ShardSettings settings) {
        this.session = session;
        this.layout = layout;
        this.settings = settings;
    }

    Session session() {
        return session;
    }

    void submit(Job job) {
        if (session.expect(job)) {
            sendWhileDue(enqueue(job));
        }
    }

    /** Completes once Redis has run all that was submitted before. */
    CompletableFuture<?> flush(Duration within) {
        Job nothing = Job.deciding(new StoreRequest(List.of(), true, 0), within.toNanos());
        submit(nothing);
        return nothing;
    }

    private void sendWhileDue(@Nullable List<Job> first) {
        for (List<Job> jobs = first; jobs != null; jobs = afterSending()) {
            send(jobs);
        }
    }

    private void send(List<Job> jobs) {
        Batch batch = new Batch(jobs, layout);
        long sent = settings.tripNanos().getAsLong();
        session.send(Script.DECIDE, batch.keys(), batch.argument(settings.clock()), reply -> {
            long nanos = settings.tripNanos().getAsLong() - sent;
            // The next call goes first, so that Redis works while this one's threads are woken.
            sendWhileDue(afterReply(batch.work(), nanos));
            tellListener(jobs.size(), nanos);
            batch.complete(reply);
        });
    }

    private void tellListener(int jobs, long nanos) {
        try {
            settings.listener().called(jobs, nanos);
        } catch (RuntimeException e) {
            LOG.log(Level.DEBUG, "The call listener failed", e);
        }
    }

    private synchronized @Nullable List<Job> enqueue(Job job) {
        queue.addLast(job);
        queuedWork += job.work;
        return takeIfDue();
    }

    private synchronized @Nullable List<Job> afterSending() {
        sending = false;
        return takeIfDue();
    }

    private synchronized @Nullable List<Job> afterReply(int work, long tripNanos) {
        shortestTripNanos = Math.min(shortestTripNanos, tripNanos);
        distance = Math.min(shortestTripNanos / CALL_NANOS, MAX_DISTANCE);
        callsInFlight--;
        workInFlight -= work;
        // Netty's own thread writes at once, and so would overtake a call that another thread has only queued for it.
        return callsInFlight == 0 || lastSender == Thread.currentThread() ? takeIfDue() : null;
    }

    /**
     * Near Redis, waiting for the call in flight is cheaper than making another. Far from it, waiting costs a round
     * trip, so the jobs in flight are spread over about {@code distance} calls: at 12, the first twelve leave one by
     * one, and with 60 in flight the next five leave together.
     */
    private boolean isDue() {
        boolean worthACall = queuedWork >= MAX_WORK || workInFlight < queuedWork * distance;
        return callsInFlight == 0 || (worthACall && workInFlight < MAX_WORK_IN_FLIGHT);
    }

    private @Nullable List<Job> takeIfDue() {
        if (sending || queue.isEmpty() || !isDue()) {
            return null;
        }
        List<Job> jobs = new ArrayList<>(Math.min(queue.size(), MAX_WORK));
        int work = 0;
        do {
            work += queue.getFirst().work;
            jobs.add(queue.removeFirst());
        } while (!queue.isEmpty() && work + queue.getFirst().work <= MAX_WORK);
        queuedWork -= work;
        callsInFlight++;
        workInFlight += work;
        sending = true;
        lastSender = Thread.currentThread();
        return jobs;
    }
}

package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Batch;
import dev.ratelimit.redis.script.Command;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Reply;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.redis.script.ScriptClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One call of the decision script. Redis keeps its reply under its receipt's key, so it runs once however often it is
 * sent, and a reply that was lost can be asked for.
 */
final class BatchCall {
    /** Redis keeps a receipt for ten minutes. */
    private static final long RECEIPT_MICROS = TimeUnit.MINUTES.toMicros(9);

    final List<Job> jobs;
    final int work;
    final boolean rewritesLongLog;

    /** Which of the shard's receipt keys it uses. */
    final int slot;

    final long createdMicros;
    volatile boolean resent;

    private final long number;
    private final byte[] receiptKey;
    private final KeyLayout layout;
    private final ScriptClock clock;
    private @Nullable Batch batch;

    BatchCall(List<Job> jobs, int slot, long number, byte[] receiptKey, KeyLayout layout, ScriptClock clock) {
        int sum = 0;
        boolean rewrites = false;
        for (Job job : jobs) {
            sum += job.work;
            rewrites |= job.command.rewritesLongLog();
        }
        this.jobs = jobs;
        this.work = sum;
        this.rewritesLongLog = rewrites;
        this.slot = slot;
        this.number = number;
        this.receiptKey = receiptKey;
        this.layout = layout;
        this.clock = clock;
        this.createdMicros = clock.elapsedMicros();
    }

    CompletableFuture<byte[]> send(Session session, Duration timeout) {
        return send(batch(), session, timeout);
    }

    Reply read(byte[] bytes) {
        return batch().read(bytes);
    }

    /** Whether Redis would still have the receipt, had it run the call. */
    boolean canBeAskedAfter() {
        return clock.elapsedMicros() - createdMicros < RECEIPT_MICROS;
    }

    /** Gives the reply if the call has run and changed anything. If not, it never will. It blocks. */
    Optional<Reply> askAfter(Session session, Duration timeout) {
        byte[] bytes = send(new Batch(List.of(), layout, clock, receiptKey, number), session, timeout)
                .join();
        return Reply.showsChanges(bytes) ? Optional.of(read(bytes)) : Optional.empty();
    }

    private static CompletableFuture<byte[]> send(Batch batch, Session session, Duration timeout) {
        return session.call(Script.DECIDE, batch.argument(), timeout, batch.keys());
    }

    /** Packed on first use, which is outside the batcher's monitor. */
    private synchronized Batch batch() {
        if (batch == null) {
            List<Command> commands = new ArrayList<>(jobs.size());
            jobs.forEach(job -> commands.add(job.command));
            batch = new Batch(commands, layout, clock, receiptKey, number);
        }
        return batch;
    }
}

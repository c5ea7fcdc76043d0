package dev.ratelimit.redis;

import dev.ratelimit.redis.script.Command;
import dev.ratelimit.store.ChargeResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A command on its way to Redis. It completes on the thread that reads the reply, and fails if an outage begins. */
final class Job extends CompletableFuture<List<ChargeResult>> {
    final Command command;
    final int work;

    /** Its place in the order in which the shard's commands run, by which a newer balance is told from an older one. */
    long sequence;

    Job(Command command) {
        this.command = command;
        this.work = command.work();
    }
}

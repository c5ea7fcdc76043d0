package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.redis.script.Job;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The keys under one hash tag, on which every decision is atomic. */
final class Shard implements Remote {
    private static final String SCAN_START = "0";

    private final Link link;
    private final KeyLayout layout;
    private final Duration timeout;

    Shard(Link link, KeyLayout layout, Duration timeout) {
        this.link = link;
        this.layout = layout;
        this.timeout = timeout;
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        long nanosLeft = timeout.toNanos() - ask.waitedNanos();
        Batcher batcher = link.batcher();
        if (batcher == null || nanosLeft <= 0) {
            return link.unavailable();
        }
        Job job = Job.deciding(ask, nanosLeft);
        batcher.submit(job);
        return job;
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        Batcher batcher = link.batcher();
        if (batcher != null) {
            adjustments.forEach(adjustment -> batcher.submit(Job.adjusting(adjustment, timeout.toNanos())));
        }
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        String hash = claim.callerHash();
        List<String> keys = Stream.concat(
                        claim.quota().rules().stream().map(CompiledLimit::slot), Stream.of(KeyLayout.STANDING_SLOT))
                .map(slot -> layout.usagePrefix(claim.quota().policy(), slot) + hash)
                .toList();
        long began = System.nanoTime();
        return flush().thenCompose(flushed -> delete(keys, timeout.minusNanos(System.nanoTime() - began)));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return flush().thenCompose(flushed -> {
            CompletableFuture<Void> done = new CompletableFuture<>();
            deleteMatching(layout.patternFor(policy), SCAN_START, done);
            return done;
        });
    }

    @Override
    public boolean isUp() {
        return link.batcher() != null;
    }

    @Override
    public int instances() {
        return link.instances();
    }

    /** A reset goes past the queue, so it first waits for that, or a debt still in it would outlive the reset. */
    private CompletableFuture<?> flush() {
        Batcher batcher = link.batcher();
        return batcher == null ? link.unavailable() : batcher.flush(timeout);
    }

    /** Each step starts the next rather than returning it, so that a long scan builds no chain of futures. */
    @SuppressWarnings("FutureReturnValueIgnored") // The last stage passes any failure on.
    private void deleteMatching(String pattern, String cursor, CompletableFuture<Void> done) {
        link.withSession(session -> session.call(
                        Script.SCAN, Script.textArgument(cursor, pattern), layout.probe(), layout.instances()))
                .thenApply(Script::textReply)
                .thenCompose(
                        step -> delete(step.subList(1, step.size()), timeout).thenApply(deleted -> step.get(0)))
                .whenComplete((next, failure) -> {
                    if (failure != null) {
                        done.completeExceptionally(failure);
                    } else if (next.equals(SCAN_START)) {
                        done.complete(null);
                    } else {
                        deleteMatching(pattern, next, done);
                    }
                });
    }

    private CompletableFuture<Void> delete(List<String> names, Duration within) {
        if (names.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        byte[][] keys = names.stream().map(KeyLayout::bytes).toArray(byte[][]::new);
        return link.withSession(session -> session.call(Script.DELETE, new byte[0], within, keys))
                .thenAccept(reply -> {});
    }
}

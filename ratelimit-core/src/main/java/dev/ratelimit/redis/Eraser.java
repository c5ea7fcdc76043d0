package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.StoreCharge;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Deletes callers' keys from one shard. */
final class Eraser {
    private static final String SCAN_START = "0";

    private final Link link;
    private final KeyLayout layout;

    Eraser(Link link, KeyLayout layout) {
        this.link = link;
        this.layout = layout;
    }

    CompletableFuture<Void> erase(StoreCharge charge) {
        return delete(layout.keysOf(charge));
    }

    CompletableFuture<Void> eraseAll(Policy policy) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        deleteMatching(layout.patternFor(policy), SCAN_START, done);
        return done;
    }

    /** Each step starts the next rather than returning it, so that a long scan builds no chain of futures. */
    @SuppressWarnings("FutureReturnValueIgnored") // The last stage passes any failure on.
    private void deleteMatching(String pattern, String cursor, CompletableFuture<Void> done) {
        link.withSession(session -> session.call(
                        Script.SCAN, Script.textArgument(cursor, pattern), layout.probe(), layout.instances()))
                .thenApply(Script::textReply)
                .thenCompose(step -> delete(step.subList(1, step.size())).thenApply(deleted -> step.get(0)))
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

    private CompletableFuture<Void> delete(List<String> names) {
        if (names.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        byte[][] keys = Stream.concat(Stream.of(layout.probe()), names.stream().map(KeyLayout::bytes))
                .toArray(byte[][]::new);
        return link.withSession(session -> session.call(Script.DELETE, new byte[0], keys))
                .thenAccept(reply -> {});
    }
}

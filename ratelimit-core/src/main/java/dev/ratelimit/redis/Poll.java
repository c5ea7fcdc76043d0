package dev.ratelimit.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.RedisURI;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;

/** Asks several servers at once who the primary is, so that one which is frozen or out of date does not decide. */
final class Poll {
    /** How long after the first answer the others are waited for. */
    private static final long STRAGGLER_MILLIS = 200;

    /** A connection that stays silent this long is replaced. */
    private static final long ANSWER_MILLIS = 1400;

    private final Sockets sockets;
    private final ScheduledExecutorService timer;

    interface Question {
        CompletionStage<RedisURI> ask(RedisURI informant, RedisAsyncCommands<byte[], byte[]> redis);
    }

    Poll(Dialer dialer) {
        sockets = new Sockets(dialer);
        timer = dialer.timer();
    }

    /** The most common answer. If nobody gives one, it fails as the first informant did. */
    @SuppressWarnings("FutureReturnValueIgnored") // Failures are read from the answers.
    CompletableFuture<RedisURI> ask(List<RedisURI> informants, Question question) {
        List<CompletableFuture<RedisURI>> answers =
                informants.stream().map(informant -> ask(informant, question)).toList();
        CompletableFuture<Void> over = new CompletableFuture<>();
        CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .whenComplete((all, failure) -> over.complete(null));
        for (CompletableFuture<RedisURI> answer : answers) {
            answer.thenRun(() -> timer.schedule(() -> over.complete(null), STRAGGLER_MILLIS, MILLISECONDS));
        }
        return over.thenCompose(ignored -> mostCommon(answers));
    }

    /** Hangs up on servers that are no longer part of the topology. */
    void keepOnly(Collection<RedisURI> informants) {
        sockets.keepOnly(informants);
    }

    void close() {
        sockets.close();
    }

    private CompletableFuture<RedisURI> ask(RedisURI informant, Question question) {
        return sockets.to(informant)
                .thenCompose(socket -> question.ask(informant, socket.async())
                        .toCompletableFuture()
                        .orTimeout(ANSWER_MILLIS, MILLISECONDS)
                        .whenComplete((answer, failure) -> {
                            if (failure instanceof TimeoutException) {
                                sockets.drop(informant);
                            }
                        }));
    }

    private static CompletableFuture<RedisURI> mostCommon(List<CompletableFuture<RedisURI>> answers) {
        List<RedisURI> votes = answers.stream()
                .filter(answer -> answer.isDone() && !answer.isCompletedExceptionally())
                .map(CompletableFuture::join)
                .toList();
        return votes.stream()
                .max(Comparator.comparingInt(vote -> Collections.frequency(votes, vote)))
                .map(CompletableFuture::completedFuture)
                .orElse(answers.get(0));
    }
}

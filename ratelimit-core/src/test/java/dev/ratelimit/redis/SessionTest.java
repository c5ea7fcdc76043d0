package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.redis.script.Script;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a call counts as unanswered, on a connection that the test answers by hand. */
class SessionTest {
    private static final Duration TIMEOUT = RedisStore.DEFAULT_TIMEOUT;
    private static final byte[] NOTHING = {};

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService reader = Executors.newSingleThreadExecutor();
    private final Queue<CompletableFuture<byte[]>> sent = new ConcurrentLinkedQueue<>();
    private final Session session = new Session(new OneAtATime(), new Watchdog(timer, new Reader(), TIMEOUT), () -> {});

    @AfterEach
    void stopThreads() {
        timer.shutdownNow();
        reader.shutdownNow();
    }

    @Test
    void silenceForOneTimeoutFailsEveryCall() {
        long began = System.nanoTime();
        List<CompletableFuture<byte[]>> calls = List.of(call(), call());

        assertThat(calls)
                .allSatisfy(call -> assertThat(call)
                        .failsWithin(Duration.ofSeconds(10))
                        .withThrowableThat()
                        .withMessageContaining("no answer within 500 ms"));

        assertThat(Duration.ofNanos(System.nanoTime() - began)).isBetween(TIMEOUT, TIMEOUT.multipliedBy(2));
        assertThat(call()).isCompletedExceptionally();
        assertThat(sent).hasSize(1);
    }

    @Test
    void timeBehindOtherCallsIsNotSilence() {
        List<CompletableFuture<byte[]>> calls =
                Stream.generate(this::call).limit(8).toList();

        for (int i = 0; i < calls.size(); i++) {
            Waits.pause(TIMEOUT.dividedBy(5));
            sent.remove().complete(NOTHING);
        }

        assertThat(calls).allMatch(call -> call.isDone() && !call.isCompletedExceptionally());
    }

    @ParameterizedTest(name = "and the timer's thread stands still too: {0}")
    @ValueSource(booleans = {false, true})
    void aReplyThatWaitsForAStarvedReaderCounts(boolean timerToo) {
        Runnable standStill = () -> Waits.pause(TIMEOUT.multipliedBy(2));
        reader.execute(standStill);
        timer.execute(timerToo ? standStill : () -> {});

        CompletableFuture<byte[]> call = call();
        reader.execute(() -> sent.remove().complete(NOTHING));

        assertThat(call).succeedsWithin(Duration.ofSeconds(10));
        assertThat(session.isOpen()).isTrue();
    }

    private CompletableFuture<byte[]> call() {
        return session.call(Script.DELETE, NOTHING);
    }

    private final class Reader implements ScriptConnector {
        @Override
        public ScriptConnection connect(byte[] key) {
            return new OneAtATime();
        }

        @Override
        public CompletableFuture<Void> afterReading() {
            return CompletableFuture.runAsync(() -> {}, reader);
        }
    }

    private final class OneAtATime implements ScriptConnection {
        @Override
        public CompletionStage<byte[]> evalSha(String sha1, byte[][] keys, byte[] argument) {
            CompletableFuture<byte[]> reply = new CompletableFuture<>();
            sent.add(reply);
            return reply;
        }

        @Override
        public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
            return evalSha("", keys, argument);
        }

        @Override
        public int maxCallsInFlight() {
            return 1;
        }

        @Override
        public void close() {}
    }
}

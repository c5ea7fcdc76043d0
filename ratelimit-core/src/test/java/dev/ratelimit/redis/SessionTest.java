package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.redis.script.Pending;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The deadlines alone: nothing is sent, so there is no connection. */
class SessionTest {
    private static final Duration LONG = Duration.ofSeconds(30);

    private final ScheduledThreadPoolExecutor alarms = new ScheduledThreadPoolExecutor(1);

    @AfterEach
    void stopAlarms() {
        alarms.shutdownNow();
    }

    @Test
    void aRequestThatCameWithLittleTimeLeftFailsAlone() {
        Session session = new Session(null, alarms, LONG);
        Pending<?> patient = owe(session, LONG);
        assertThat(owe(session, Duration.ofMillis(1)))
                .failsWithin(LONG)
                .withThrowableThat()
                .withMessageContaining("no answer");
        assertThat(patient).isNotDone();
        assertThat(session.isOpen()).isTrue();
    }

    @Test
    void oneMissedTimeoutFailsAllThatIsOwed() {
        Duration timeout = Duration.ofMillis(50);
        Session session = new Session(null, alarms, timeout);
        Pending<?> patient = owe(session, LONG);
        assertThat(owe(session, timeout)).failsWithin(LONG);
        Waits.within(Duration.ofSeconds(5)).until(patient::isCompletedExceptionally);
        assertThat(owe(session, LONG)).isCompletedExceptionally();
    }

    @Test
    void anAnswerThatWaitedOutAPauseOfTheJvmCounts() {
        Duration timeout = Duration.ofMillis(20);
        Session session = new Session(null, alarms, timeout);
        CompletableFuture<Void> pause = new CompletableFuture<>();
        alarms.execute(pause::join);
        Pending<?> result = owe(session, timeout);
        Waits.pause(Duration.ofMillis(200));
        // Queued behind the alarm, as the reply is read only after the alarm has woken.
        alarms.execute(() -> result.complete(null));
        pause.complete(null);

        assertThat(result).succeedsWithin(LONG);
        Waits.eventually().until(() -> alarms.getQueue().isEmpty() && alarms.getActiveCount() == 0);
        assertThat(session.isOpen()).isTrue();
    }

    @Test
    void theBacklogHasACap() {
        Session session = new Session(null, alarms, LONG);
        assertThat(Stream.generate(() -> owe(session, LONG))
                        .limit(200_000)
                        .takeWhile(result -> !result.isDone())
                        .count())
                .isEqualTo(100_000);
    }

    private static Pending<?> owe(Session session, Duration within) {
        Pending<?> result = new Pending<>(within.toNanos());
        session.expect(result);
        return result;
    }
}

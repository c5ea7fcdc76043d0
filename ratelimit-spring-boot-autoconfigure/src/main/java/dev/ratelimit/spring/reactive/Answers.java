package dev.ratelimit.spring.reactive;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * Lets the admission ask a request questions whose answers may take a while: its user, its form, a resolver's verdict.
 * The admission wants each answer at once, and only it knows which it needs. So a step that asks for one that has not
 * arrived is abandoned, and run again when it has. Most answers are there on subscription, and interrupt nothing.
 */
final class Answers {
    private final Map<Object, CompletableFuture<?>> answers = new HashMap<>(4);

    /** The subscriber's context while a step runs, and null otherwise. */
    private @Nullable ContextView context;

    /** An Error, since the admission takes any exception for a resolver's fault. */
    private static final class NotArrived extends Error {
        final transient CompletableFuture<?> answer;

        NotArrived(CompletableFuture<?> answer) {
            super(null, null, false, false);
            this.answer = answer;
        }
    }

    /** Runs the step until it has all its answers. It must be safe to repeat. */
    <T> Mono<T> run(Supplier<Mono<T>> step, Executor executor) {
        return Mono.deferContextual(subscribers -> runNow(step, executor, subscribers));
    }

    /** As {@link #run}, with the first try made at once. If that has all its answers, this is the step's own result. */
    <T> Mono<T> runNow(Supplier<Mono<T>> step, Executor executor, ContextView subscribers) {
        try {
            return attempt(step, subscribers);
        } catch (NotArrived missing) {
            return Mono.fromFuture(missing.answer)
                    .onErrorComplete()
                    .publishOn(Schedulers.fromExecutor(executor))
                    .then(run(step, executor));
        } catch (RuntimeException e) {
            return Mono.error(Exceptions.unwrap(e));
        }
    }

    /**
     * The source's value, or null if it is empty. Its error is thrown. It is subscribed to once for each question.
     * Outside a step nothing can be waited for, so an answer that has not arrived is null there.
     */
    @SuppressWarnings("unchecked")
    synchronized <T> @Nullable T to(Object question, Supplier<Mono<T>> source) {
        CompletableFuture<?> answer = answers.get(question);
        if (answer == null && context != null) {
            answer = Mono.defer(source).contextWrite(context).toFuture();
            answers.put(question, answer);
        }
        if (answer != null && answer.isDone()) {
            try {
                return (T) answer.join();
            } catch (CompletionException e) {
                throw Exceptions.propagate(Objects.requireNonNullElse(e.getCause(), e));
            }
        }
        if (answer != null && context != null) {
            throw new NotArrived(answer);
        }
        return null;
    }

    private synchronized <T> Mono<T> attempt(Supplier<Mono<T>> step, ContextView subscribers) {
        ContextView outer = context;
        context = subscribers;
        try {
            return step.get();
        } finally {
            context = outer;
        }
    }
}

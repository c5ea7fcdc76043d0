package dev.ratelimit.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Answer;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.Noticeboard;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Answers from memory at once, and puts each question to Redis as well, whose answer must be the same. */
final class TwinStore implements Store {
    private record Pair(List<Answer> inJava, CompletableFuture<List<Answer>> inLua) {}

    private final Store memory;
    private final Store redis;
    private final List<Pair> unchecked = new ArrayList<>();

    TwinStore(Store memory, Store redis) {
        this.memory = memory;
        this.redis = redis;
    }

    /** Waits until Redis has done all that it was asked, so that the clock may move. */
    void checkAnswers() {
        redis.decide(new Ask(List.of(), true, 0)).join();
        for (Pair pair : unchecked) {
            assertThat(pair.inLua.join()).as("Lua's answers against Java's").isEqualTo(pair.inJava);
        }
        unchecked.clear();
    }

    @Override
    public CompletableFuture<List<Answer>> decide(Ask ask) {
        List<Answer> answers = memory.decide(ask).join();
        unchecked.add(new Pair(answers, redis.decide(ask)));
        if (answers.stream().anyMatch(Answer::vetoes)) {
            // A correction of nothing clears the refusal cache, so that every answer is the script's own.
            redis.adjust(List.of(new Adjustment(answers.get(0), 0, false)));
        }
        return CompletableFuture.completedFuture(answers);
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        memory.adjust(adjustments);
        redis.adjust(adjustments);
    }

    @Override
    public CompletableFuture<Void> reset(Claim claim) {
        return CompletableFuture.allOf(memory.reset(claim), redis.reset(claim));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return CompletableFuture.allOf(memory.resetAll(policy), redis.resetAll(policy));
    }

    @Override
    public StoreStatus status() {
        return redis.status();
    }

    @Override
    public Noticeboard noticeboard() {
        return memory.noticeboard();
    }

    @Override
    public void close() {
        memory.close();
    }
}

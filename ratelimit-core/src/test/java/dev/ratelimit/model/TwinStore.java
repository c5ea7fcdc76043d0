package dev.ratelimit.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Answers from memory at once, and puts each question to Redis as well, whose answer must be the same. */
final class TwinStore implements Store {
    private record Pair(List<ChargeResult> inJava, CompletableFuture<List<ChargeResult>> inLua) {}

    private final Store memory;
    private final Store redis;
    private final List<Pair> unchecked = new ArrayList<>();

    TwinStore(Store memory, Store redis) {
        this.memory = memory;
        this.redis = redis;
    }

    /** Waits until Redis has done all that it was asked, so that the clock may move. */
    void checkAnswers() {
        redis.decide(new StoreRequest(List.of(), true, 0)).join();
        for (Pair pair : unchecked) {
            List<ChargeResult> inLua = pair.inLua.join();
            assertThat(IntStream.range(0, inLua.size()).mapToObj(i -> rounded(inLua.get(i), pair.inJava.get(i))))
                    .as("Lua's answers against Java's")
                    .isEqualTo(pair.inJava);
        }
        unchecked.clear();
    }

    /** A token bucket that was charged by a batch's totals may give a reset that is one microsecond late. */
    private static ChargeResult rounded(ChargeResult lua, ChargeResult java) {
        List<LimitResult> readings = new ArrayList<>(lua.readings());
        for (int i = 0; i < readings.size() && lua.charged(); i++) {
            LimitResult it = readings.get(i);
            if (lua.claim().quota().rules().get(i).algorithm() == Algorithm.TOKEN_BUCKET
                    && it.resetMicros() == java.readings().get(i).resetMicros() + 1) {
                readings.set(i, new LimitResult(it.waitMicros(), it.remaining(), it.resetMicros() - 1, it.mark()));
            }
        }
        return new ChargeResult(
                lua.claim(),
                readings,
                lua.charged(),
                lua.banMicros(),
                lua.attemptsInFlight(),
                lua.source(),
                lua.ageMicros());
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        List<ChargeResult> answers = memory.decide(ask).join();
        unchecked.add(new Pair(answers, redis.decide(ask)));
        if (answers.stream().anyMatch(ChargeResult::vetoes)) {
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
    public CompletableFuture<Void> reset(StoreCharge claim) {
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
    public OverrideStore overrideStore() {
        return memory.overrideStore();
    }

    @Override
    public void close() {
        memory.close();
    }
}

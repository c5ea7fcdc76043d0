package dev.ratelimit.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.CompiledPolicy;
import dev.ratelimit.store.LimitResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.StoreRequest.Intent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Answers from memory at once, and puts each question to Redis as well, whose answer must be the same. */
final class TwinStore implements Store {
    private record Pair(List<ChargeResult> inJava, CompletableFuture<List<ChargeResult>> inLua) {}

    private final Store memory;
    private final Store redis;
    private final Map<String, StoreCharge> corrected = new HashMap<>();
    private final List<Pair> unchecked = new ArrayList<>();

    TwinStore(Store memory, Store redis) {
        this.memory = memory;
        this.redis = redis;
    }

    /** The results of the last decision. */
    List<ChargeResult> lastResults() {
        return unchecked.get(unchecked.size() - 1).inJava;
    }

    /** Waits until Redis has done all that it was asked, so that the clock may move. */
    void checkAnswers() {
        for (StoreCharge charge : corrected.values()) {
            redis.decide(new StoreRequest(
                            List.of(StoreCharge.of(charge.compiled(), charge.caller(), 0)), Intent.PEEK, Runnable::run))
                    .join();
        }
        corrected.clear();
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
        List<LimitResult> limits = new ArrayList<>(lua.limits());
        for (int i = 0; i < limits.size() && lua.charged(); i++) {
            LimitResult it = limits.get(i);
            if (lua.charge().limits().get(i).algorithm() == Algorithm.TOKEN_BUCKET
                    && it.resetMicros() == java.limits().get(i).resetMicros() + 1) {
                limits.set(i, new LimitResult(it.waitMicros(), it.remaining(), it.resetMicros() - 1, it.refundToken()));
            }
        }
        return new ChargeResult(
                java.charge(),
                limits,
                lua.charged(),
                lua.banMicros(),
                lua.heldTokens(),
                lua.placesLeft(),
                lua.source(),
                lua.instances(),
                lua.atMicros(),
                lua.ageMicros());
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest request) {
        List<ChargeResult> results = memory.decide(request).join();
        // A cached refusal is repeated only to the same compiled policies, so with copies each answer is the script's
        // own.
        List<StoreCharge> charges = results.stream().anyMatch(ChargeResult::vetoes)
                ? request.charges().stream().map(TwinStore::withCopyOfPolicy).toList()
                : request.charges();
        unchecked.add(new Pair(results, redis.decide(new StoreRequest(charges, request.intent(), Runnable::run))));
        return CompletableFuture.completedFuture(results);
    }

    private static StoreCharge withCopyOfPolicy(StoreCharge charge) {
        CompiledPolicy compiled = charge.compiled();
        List<Limit> limits = Stream.concat(
                        compiled.limits().stream().map(CompiledLimit::limit), Stream.ofNullable(compiled.concurrency()))
                .toList();
        CompiledPolicy copy =
                new CompiledPolicy(compiled.policy(), limits, compiled.isShadow(), false, CallerHasher.UNKEYED);
        return new StoreCharge(
                copy, charge.caller(), charge.cost(), charge.maxWaitMicros(), charge.hold(), charge.readsHolds());
    }

    @Override
    public void adjust(List<Adjustment> adjustments) {
        memory.adjust(adjustments);
        redis.adjust(adjustments);
        adjustments.forEach(adjustment -> corrected.put(adjustment.charge().caller(), adjustment.charge()));
    }

    @Override
    public void pause(StoreCharge charge, long micros) {
        memory.pause(charge, micros);
        redis.pause(charge, micros);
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

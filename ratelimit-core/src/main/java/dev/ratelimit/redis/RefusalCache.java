package dev.ratelimit.redis;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.Policy;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import dev.ratelimit.store.UsageStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.LongSupplier;

/**
 * Repeats a refusal to the same claims until they could pass, for at most a second, so that a flood does not reach
 * Redis. Other traffic can only lengthen a wait, so this is exact; the second bounds how long a refund or reset on
 * another instance goes unseen. A changed limit makes a new quota, and so other claims.
 */
final class RefusalCache implements UsageStore {
    private static final long LONGEST_MICROS = 1_000_000;
    private static final int MAX_REFUSALS = 50_000;
    private static final int STRIPES = 16_384;

    private final UsageStore next;
    private final LongSupplier clockMicros;
    private final Cache<List<StoreCharge>, Refused> refusals = Caffeine.newBuilder()
            .maximumSize(MAX_REFUSALS)
            .expireAfterWrite(Duration.ofSeconds(2))
            .build();

    /**
     * Counts what this instance has done to each budget, by its hash: refunds and resets shorten a wait, and charges
     * can lengthen it. A refusal holds only while its budgets' counts are what they were when it was asked for, which
     * also voids a reply that a refund overtook.
     */
    private final AtomicIntegerArray changes = new AtomicIntegerArray(STRIPES);

    /** Redis read its clock between the asking and the reply: a refusal ends by the first, and ages by the second. */
    private record Refused(List<ChargeResult> answers, int changes, long repliedAt, long holdsUntil) {}

    public RefusalCache(UsageStore next, LongSupplier clockMicros) {
        this.next = next;
        this.clockMicros = clockMicros;
    }

    @Override
    public CompletableFuture<List<ChargeResult>> decide(StoreRequest ask) {
        if (ask.peek()) {
            return next.decide(ask);
        }
        int changesNow = changesOf(ask.claims());
        Refused refused = refusals.getIfPresent(ask.claims());
        long now = clockMicros.getAsLong();
        if (refused != null && refused.changes == changesNow && now >= refused.repliedAt && now < refused.holdsUntil) {
            ChargeResult[] aged = new ChargeResult[refused.answers.size()];
            for (int i = 0; i < aged.length; i++) {
                aged[i] = refused.answers.get(i).aged(now - refused.repliedAt);
            }
            return CompletableFuture.completedFuture(List.of(aged));
        }
        return next.decide(ask).thenApply(answers -> {
            countCharges(answers);
            long holdsFor = Math.min(firmWaitMicros(answers), LONGEST_MICROS);
            if (holdsFor > 0) {
                refusals.put(ask.claims(), new Refused(answers, changesNow, clockMicros.getAsLong(), now + holdsFor));
            }
            return answers;
        });
    }

    /** A global budget is charged all the time, by other callers, whose traffic no Retry-After can allow for. */
    private void countCharges(List<ChargeResult> answers) {
        for (int i = 0; i < answers.size(); i++) {
            StoreCharge claim = answers.get(i).claim();
            if (answers.get(i).charged() && !claim.quota().policy().isGlobal()) {
                changes.incrementAndGet(stripe(claim));
            }
        }
    }

    private static long firmWaitMicros(List<ChargeResult> answers) {
        long longest = 0;
        for (int i = 0; i < answers.size(); i++) {
            ChargeResult answer = answers.get(i);
            if (answer.source() != ChargeResult.Source.STORE) {
                return 0;
            }
            if (answer.vetoes() && answer.isFirm()) {
                longest = Math.max(longest, answer.retryMicros());
            }
        }
        return longest;
    }

    /** Counts after passing it on, so that whoever reads the new count is behind the refund in the queue. */
    @Override
    public void adjust(List<Adjustment> adjustments) {
        next.adjust(adjustments);
        for (Adjustment adjustment : adjustments) {
            changes.incrementAndGet(stripe(adjustment.receipt().claim()));
        }
    }

    @Override
    public CompletableFuture<Void> reset(StoreCharge claim) {
        return next.reset(claim).whenComplete((done, failure) -> changes.incrementAndGet(stripe(claim)));
    }

    @Override
    public CompletableFuture<Void> resetAll(Policy policy) {
        return next.resetAll(policy).whenComplete((done, failure) -> {
            for (int i = 0; i < STRIPES; i++) {
                changes.incrementAndGet(i);
            }
        });
    }

    private int changesOf(List<StoreCharge> claims) {
        int sum = 0;
        for (int i = 0; i < claims.size(); i++) {
            sum += changes.get(stripe(claims.get(i)));
        }
        return sum;
    }

    private static int stripe(StoreCharge claim) {
        return (31 * claim.quota().policy().id().hashCode() + claim.caller().hashCode()) & (STRIPES - 1);
    }
}

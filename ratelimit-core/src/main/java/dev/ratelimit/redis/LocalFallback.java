package dev.ratelimit.redis;

import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.store.Adjustment;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.ChargeResult.Source;
import dev.ratelimit.store.StoreCharge;
import dev.ratelimit.store.StoreRequest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Decides while Redis cannot, by each policy's outage setting. Its usage outlives an outage, so flapping gains nothing. */
final class LocalFallback {
    private final MemoryStore shares;
    private final LastRefusals lastRefusals;
    private final LongAdder decisions = new LongAdder();

    public LocalFallback(MemoryStore shares, LongSupplier clockMicros) {
        this.shares = shares;
        this.lastRefusals = new LastRefusals(clockMicros);
    }

    /** How many decisions it has made. */
    public long decisions() {
        return decisions.sum();
    }

    void observe(List<ChargeResult> fromRedis) {
        lastRefusals.note(fromRedis);
    }

    List<ChargeResult> decide(StoreRequest ask, int instances) {
        if (!ask.peek()) {
            decisions.increment();
        }
        List<@Nullable ChargeResult> known = new ArrayList<>();
        List<StoreCharge> onShares = new ArrayList<>();
        boolean vetoed = false;
        for (StoreCharge claim : ask.claims()) {
            ChargeResult answer = answerWithoutCounting(claim);
            known.add(answer);
            if (answer == null) {
                onShares.add(claim.onShare(instances));
            } else {
                vetoed |= answer.vetoes();
            }
        }
        Iterator<ChargeResult> counted = (onShares.isEmpty()
                        ? List.<ChargeResult>of()
                        : shares.decide(new StoreRequest(onShares, ask.peek() || vetoed, 0))
                                .join())
                .iterator();
        List<ChargeResult> answers = new ArrayList<>(known.size());
        for (ChargeResult answer : known) {
            answers.add(answer == null ? counted.next().from(Source.LOCAL_SHARE) : answer);
        }
        return answers;
    }

    private @Nullable ChargeResult answerWithoutCounting(StoreCharge claim) {
        return switch (claim.quota().policy().onOutage()) {
            case ALLOW -> ChargeResult.unread(claim, Source.OUTAGE_ALLOW);
            case DENY -> ChargeResult.unread(claim, Source.OUTAGE_DENY);
            case LOCAL -> {
                ChargeResult refusal = lastRefusals.stillRefusing(claim);
                yield refusal == null ? null : refusal.from(Source.LOCAL_SHARE);
            }
        };
    }

    void adjustOwn(Adjustment adjustment) {
        shares.adjust(List.of(adjustment));
    }

    /** A correction to a charge on Redis. If Redis cannot take it, a refund is lost, and a debt falls on the share. */
    void observe(Adjustment adjustment, boolean reachesRedis, int instances) {
        StoreCharge claim = adjustment.receipt().claim();
        if (adjustment.tokens() < 0 && reachesRedis) {
            lastRefusals.forget(claim);
        } else if (adjustment.tokens() > 0
                && !reachesRedis
                && claim.quota().policy().onOutage() == OnOutage.LOCAL) {
            ChargeResult onShare = ChargeResult.unread(claim.onShare(instances), Source.LOCAL_SHARE);
            adjustOwn(new Adjustment(onShare, adjustment.tokens(), false));
        }
    }

    void reset(StoreCharge claim) {
        shares.reset(claim).join();
    }

    void resetAll(Policy policy) {
        shares.resetAll(policy).join();
    }

    void forgetRefusal(StoreCharge claim) {
        lastRefusals.forget(claim);
    }

    void forgetRefusals(Policy policy) {
        lastRefusals.forgetAll(policy);
    }
}

package dev.ratelimit.resilience;

import dev.ratelimit.Adjustment;
import dev.ratelimit.Answer;
import dev.ratelimit.Answer.Source;
import dev.ratelimit.Ask;
import dev.ratelimit.Claim;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.memory.MemoryStore;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Decides while Redis cannot, by each policy's outage setting. Its usage outlives an outage, so flapping gains nothing. */
public final class Standby {
    private final MemoryStore shares;
    private final LastRefusals lastRefusals;
    private final LongAdder decisions = new LongAdder();

    public Standby(MemoryStore shares, LongSupplier clockMicros) {
        this.shares = shares;
        this.lastRefusals = new LastRefusals(clockMicros);
    }

    /** How many decisions it has made. */
    public long decisions() {
        return decisions.sum();
    }

    void observe(List<Answer> fromRedis) {
        lastRefusals.note(fromRedis);
    }

    List<Answer> decide(Ask ask, int instances) {
        if (!ask.peek()) {
            decisions.increment();
        }
        List<@Nullable Answer> known = new ArrayList<>();
        List<Claim> onShares = new ArrayList<>();
        boolean vetoed = false;
        for (Claim claim : ask.claims()) {
            Answer answer = answerWithoutCounting(claim);
            known.add(answer);
            if (answer == null) {
                onShares.add(claim.onShare(instances));
            } else {
                vetoed |= answer.vetoes();
            }
        }
        Iterator<Answer> counted = (onShares.isEmpty()
                        ? List.<Answer>of()
                        : shares.decide(new Ask(onShares, ask.peek() || vetoed, 0))
                                .join())
                .iterator();
        List<Answer> answers = new ArrayList<>(known.size());
        for (Answer answer : known) {
            answers.add(answer == null ? counted.next().from(Source.LOCAL_SHARE) : answer);
        }
        return answers;
    }

    private @Nullable Answer answerWithoutCounting(Claim claim) {
        return switch (claim.quota().policy().onOutage()) {
            case ALLOW -> Answer.unread(claim, Source.OUTAGE_ALLOW);
            case DENY -> Answer.unread(claim, Source.OUTAGE_DENY);
            case LOCAL -> {
                Answer refusal = lastRefusals.stillRefusing(claim);
                yield refusal == null ? null : refusal.from(Source.LOCAL_SHARE);
            }
        };
    }

    void adjustOwn(Adjustment adjustment) {
        shares.adjust(List.of(adjustment));
    }

    /** A correction to a charge on Redis. If Redis cannot take it, a refund is lost, and a debt falls on the share. */
    void observe(Adjustment adjustment, boolean reachesRedis, int instances) {
        Claim claim = adjustment.receipt().claim();
        if (adjustment.tokens() < 0 && reachesRedis) {
            lastRefusals.forget(claim);
        } else if (adjustment.tokens() > 0
                && !reachesRedis
                && claim.quota().policy().onOutage() == OnOutage.LOCAL) {
            Answer onShare = Answer.unread(claim.onShare(instances), Source.LOCAL_SHARE);
            adjustOwn(new Adjustment(onShare, adjustment.tokens(), false));
        }
    }

    void reset(Claim claim) {
        shares.reset(claim).join();
    }

    void resetAll(Policy policy) {
        shares.resetAll(policy).join();
    }

    void forgetRefusal(Claim claim) {
        lastRefusals.forget(claim);
    }

    void forgetRefusals(Policy policy) {
        lastRefusals.forgetAll(policy);
    }
}

package dev.ratelimit.redis;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.store.StoreCharge;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The callers whom Redis last refused, so that an outage does not hand them a fresh share. */
final class LastRefusals {
    private static final int MAX_CALLERS = 50_000;

    private record Account(String policyId, String caller) {
        static Account of(StoreCharge claim) {
            return new Account(claim.quota().policy().id(), claim.caller());
        }
    }

    /** A refusal says nothing of a lower cost, so it keeps that of the cheapest claim before it. */
    private record Seen(
            ChargeResult answer, long atMicros, @Nullable Seen cheaper) {
        Seen after(Seen last) {
            Seen cheapest = last.cheaper != null && last.cheaper.holdsAt(atMicros) ? last.cheaper : last;
            return cheapest.answer.claim().cost() < answer.claim().cost()
                    ? new Seen(answer, atMicros, new Seen(cheapest.answer, cheapest.atMicros, null))
                    : this;
        }

        boolean holdsAt(long nowMicros) {
            return nowMicros - atMicros < answer.retryMicros();
        }

        @Nullable
        ChargeResult repeatedTo(StoreCharge claim, long nowMicros) {
            StoreCharge refused = answer.claim();
            ChargeResult aged = answer.aged(Math.max(0, nowMicros - atMicros));
            boolean asksNoLess = claim.quota() == refused.quota()
                    && claim.cost() >= refused.cost()
                    && claim.patienceMicros() <= refused.patienceMicros();
            boolean banned =
                    aged.banMicros() > aged.ageMicros() && !claim.quota().isShadow();
            if ((asksNoLess || banned) && aged.vetoes()) {
                return aged;
            }
            return cheaper == null ? null : cheaper.repeatedTo(claim, nowMicros);
        }
    }

    private final LongSupplier clockMicros;
    private final Cache<Account, Seen> refusals = Caffeine.newBuilder()
            .maximumSize(MAX_CALLERS)
            .expireAfter(Expiry.<Account, Seen>writing(
                    (account, seen) -> Duration.of(seen.answer.retryMicros(), ChronoUnit.MICROS)))
            .build();

    LastRefusals(LongSupplier clockMicros) {
        this.clockMicros = clockMicros;
    }

    void note(List<ChargeResult> answers) {
        for (int i = 0; i < answers.size(); i++) {
            ChargeResult answer = answers.get(i);
            StoreCharge claim = answer.claim();
            if (answer.charged()) {
                if (claim.cost() > 0) {
                    forget(claim);
                }
            } else if (answer.vetoes()
                    && answer.isFirm()
                    && answer.retryMicros() != Long.MAX_VALUE
                    && claim.quota().policy().onOutage() == OnOutage.LOCAL) {
                Seen seen = new Seen(answer, clockMicros.getAsLong(), null);
                refusals.asMap().merge(Account.of(claim), seen, (last, next) -> next.after(last));
            }
        }
    }

    /** The earlier refusal, if Redis would still give it to this claim. */
    @Nullable
    ChargeResult stillRefusing(StoreCharge claim) {
        Seen seen = refusals.getIfPresent(Account.of(claim));
        return seen == null ? null : seen.repeatedTo(claim, clockMicros.getAsLong());
    }

    void forget(StoreCharge claim) {
        if (refusals.estimatedSize() > 0) {
            refusals.invalidate(Account.of(claim));
        }
    }

    void forgetAll(Policy policy) {
        refusals.asMap().keySet().removeIf(account -> account.policyId.equals(policy.id()));
    }
}

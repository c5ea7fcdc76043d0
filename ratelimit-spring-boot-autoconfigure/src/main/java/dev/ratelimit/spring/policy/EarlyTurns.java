package dev.ratelimit.spring.policy;

import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import java.time.Duration;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A leaky bucket's turn is taken at a request's last stage, which a failed login never reaches. Such a request is
 * charged when it ends. Its caller then takes its turns at the first stage until its queue has drained, so that it is
 * paced too. Callers are kept by hash, since a collision only takes a turn earlier.
 */
final class EarlyTurns {
    private static final int SLOTS = 4096;
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final long origin = System.nanoTime();
    private final AtomicLongArray untilNanos = new AtomicLongArray(SLOTS);

    boolean applyTo(PolicyCharge charge) {
        return untilNanos.get(slot(charge)) > System.nanoTime() - origin;
    }

    void begin(PolicyCharge charge, Decision decision) {
        Duration drain = decision.budgets().stream()
                .filter(budget -> budget.policy() == charge.policy)
                .map(Budget::resetAfter)
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
        untilNanos.accumulateAndGet(
                slot(charge), System.nanoTime() - origin + drain.plus(GRACE).toNanos(), Math::max);
    }

    private static int slot(PolicyCharge charge) {
        return Objects.hash(charge.policy.name(), charge.waiter) & (SLOTS - 1);
    }
}

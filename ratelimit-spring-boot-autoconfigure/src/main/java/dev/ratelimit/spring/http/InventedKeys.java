package dev.ratelimit.spring.http;

import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.time.Duration;
import java.util.List;
import org.springframework.util.StringUtils;

/**
 * Decides which charges a 401 undoes. Clients can invent keys without end, and under a monthly quota each would stay in
 * Redis until the month ends. But a 401 also answers a wrong password, and a limit on that account must count it. The
 * two requests look alike, and a client shapes its own as it likes, so only the policy can tell them apart.
 */
final class InventedKeys {
    private static final Duration HOUR = Duration.ofHours(1);

    /** A policy with no ban that admits this many requests in an hour is a quota, and no guard against guessing. */
    private static final int QUOTA_PER_HOUR = 1000;

    private InventedKeys() {}

    /** Whether the caller may be invented, and its usage would be kept for over an hour. */
    static boolean wouldLinger(KeyedPolicy keyed, Caller caller, Decision decision) {
        Policy policy = keyed.policy();
        List<Budget> budgets = decision.budgets().stream()
                .filter(budget -> budget.policy() == policy)
                .toList();
        boolean lasts = policy.ban().compareTo(HOUR) > 0
                || budgets.stream().anyMatch(budget -> budget.resetAfter().compareTo(HOUR) > 0);
        return lasts
                && !caller.isAnonymous()
                && keyed.key().parts().stream().anyMatch(part -> isApiKey(part, policy, budgets));
    }

    /** Whether the part is a key that the client chose, rather than the name of an account. */
    private static boolean isApiKey(Key.Part part, Policy policy, List<Budget> budgets) {
        boolean guardsLogin = policy.count().countsFailures();
        return switch (part.kind()) {
            case API_KEY -> true;
            case HEADER -> !guardsLogin;
            case PARAM, PATH -> !guardsLogin && (isNamedAsKey(part) || isQuota(policy, budgets));
            case BEAN, ARGUMENT -> !guardsLogin && isQuota(policy, budgets);
            case USER, CLAIM, IP, GLOBAL -> false;
        };
    }

    private static boolean isNamedAsKey(Key.Part part) {
        return StringUtils.endsWithIgnoreCase(part.name(), "key")
                || StringUtils.endsWithIgnoreCase(part.name(), "token");
    }

    private static boolean isQuota(Policy policy, List<Budget> budgets) {
        return policy.ban().isZero()
                && budgets.stream()
                        .map(Budget::limit)
                        .allMatch(limit -> limit.isConcurrent() || admittedInAnHour(limit) >= QUOTA_PER_HOUR);
    }

    private static double admittedInAnHour(Limit limit) {
        double refilled =
                (double) limit.tokens() * HOUR.toMillis() / limit.period().toMillis();
        return Math.max((double) limit.capacity(), refilled);
    }
}

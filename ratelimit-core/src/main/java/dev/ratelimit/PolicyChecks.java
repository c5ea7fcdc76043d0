package dev.ratelimit;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Refuses settings that could not be enforced, or that would be ignored in silence. */
final class PolicyChecks {
    private static final int MAX_LIMITS = 16;
    private static final double MAX_TOLERANCE = 0.25;

    private PolicyChecks() {}

    static void check(Policy policy) {
        require(!policy.id().isBlank(), policy, "name", "it is empty");
        require(!policy.limits().isEmpty(), policy, "limit", "it is missing; give one such as 60/min");
        checkLimits(policy, "limit", policy.limits());
        Set<String> plans = new HashSet<>();
        policy.plans().forEach((plan, limits) -> {
            require(plans.add(Names.canonical(plan)), policy, "plans." + plan, "it is given twice; keep one");
            checkLimits(policy, "plans." + plan, limits);
        });
        checkDuration(policy, "max-wait", policy.maxWait());
        require(
                policy.maxWait().isZero()
                        || policy.algorithm().canThrottle()
                        || allLimits(policy).anyMatch(Limit::isConcurrent),
                policy,
                "max-wait",
                policy.algorithm() + " cannot queue requests; remove it, or use token-bucket or leaky-bucket");
        checkDuration(policy, "ban", policy.ban());
        checkTolerance(policy);
        require(
                policy.ban().isZero() || !policy.isGlobal(),
                policy,
                "ban",
                "on a global policy it would lock out everyone; remove it, or use another key");
        require(
                policy.ban().isZero() || !allLimits(policy).allMatch(Limit::isConcurrent),
                policy,
                "ban",
                "only a limit over a period starts a ban; add one such as 60/min, or remove the ban");
        require(
                policy.plans().isEmpty() || !policy.isGlobal(),
                policy,
                "plans",
                "a global policy has one budget, so no caller is on a plan; remove them, or use another key");
        require(
                policy.zone().normalized().equals(ZoneOffset.UTC) || followsCalendar(policy),
                policy,
                "zone",
                "no limit follows the calendar; use a limit per month, or one per day with algorithm fixed-window");
    }

    /** Also for limits that arrive later, with a caller or as an override. */
    static void checkLimits(Policy policy, String setting, List<Limit> limits) {
        require(limits.size() <= MAX_LIMITS, policy, setting, "it has more than " + MAX_LIMITS + " limits");
        Set<String> periods = new HashSet<>();
        for (Limit limit : limits) {
            require(
                    policy.tolerance() == 0 || !limit.isConcurrent(),
                    policy,
                    setting,
                    limit + " needs an exact count; remove it, or the policy's tolerance");
            require(
                    periods.add(limit.periodName()),
                    policy,
                    setting,
                    limit + " has the same period as another limit; keep the stricter one");
            require(
                    limit.capacity() == limit.tokens() || policy.algorithm() == Algorithm.TOKEN_BUCKET,
                    policy,
                    setting,
                    limit + " has a burst, which " + policy.algorithm() + " lacks; remove it, or use token-bucket");
            require(
                    limit.tokens() <= CompiledLimit.MAX_LOG_TOKENS
                            || CompiledLimit.algorithmFor(policy, limit) != Algorithm.SLIDING_LOG,
                    policy,
                    setting,
                    limit + " is more than the 100_000 that a sliding log holds; use sliding-window");
        }
    }

    /** Each of these needs Redis's answer before the request goes ahead. */
    private static void checkTolerance(Policy policy) {
        require(
                policy.tolerance() >= 0 && policy.tolerance() <= MAX_TOLERANCE,
                policy,
                "tolerance",
                "it must be between 0 and 25%");
        if (policy.tolerance() > 0) {
            String remedy = " needs an exact count; remove one of the two";
            require(!policy.isPausable(), policy, "tolerance", "pausing for a partner's Retry-After" + remedy);
            require(policy.algorithm() != Algorithm.LEAKY_BUCKET, policy, "tolerance", "leaky-bucket" + remedy);
            require(policy.ban().isZero(), policy, "tolerance", "a ban" + remedy);
            require(policy.maxWait().isZero(), policy, "tolerance", "max-wait" + remedy);
            require(!policy.count().dependsOnEnding(), policy, "tolerance", "counting outcomes" + remedy);
        }
    }

    private static boolean followsCalendar(Policy policy) {
        return allLimits(policy).anyMatch(limit -> CompiledLimit.followsCalendar(policy, limit));
    }

    private static Stream<Limit> allLimits(Policy policy) {
        return Stream.concat(Stream.of(policy.limits()), policy.plans().values().stream())
                .flatMap(List::stream);
    }

    private static void checkDuration(Policy policy, String setting, Duration duration) {
        require(
                !duration.isNegative() && duration.compareTo(Durations.LONGEST) <= 0,
                policy,
                setting,
                "it must be between 0 and 366 days");
    }

    private static void require(boolean holds, Policy policy, String setting, String problem) {
        if (!holds) {
            throw new InvalidPolicyException(policy.name(), setting, problem);
        }
    }
}

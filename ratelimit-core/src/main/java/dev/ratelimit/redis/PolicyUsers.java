package dev.ratelimit.redis;

import dev.ratelimit.Policy;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Counts, for each policy, the instances that use it. With ten web instances and two workers in one namespace, a policy
 * on the workers' listener is divided by two in an outage. See {@code policy-users.lua}.
 */
final class PolicyUsers {
    /** An instance lists its policies again each minute. One that has died is counted until its list lapses. */
    private static final Duration LIFE = Duration.ofMinutes(3);

    private final String instance = UUID.randomUUID().toString();
    private final List<Supplier<Collection<String>>> limiters = new CopyOnWriteArrayList<>();
    private volatile Counts counts = new Counts(0, Map.of());
    private Set<String> listed = Set.of();
    private int instancesAtLastExchange;

    /** How many instances have a list, and for each policy in this one's, how many of those have it too. */
    private record Counts(int lists, Map<String, Integer> users) {}

    void add(Supplier<Collection<String>> policyIds) {
        limiters.add(policyIds);
    }

    /** An instance without a list may use any policy. So may all, if the others do not know that this one uses it. */
    int among(int instances, Policy policy) {
        Counts known = counts;
        Integer users = known.users.get(shortName(policy.id()));
        return users == null ? instances : Math.min(instances, users + Math.max(0, instances - known.lists));
    }

    /** Lists this instance's policies and reads the others', if asked to or if either may have changed. It blocks. */
    void exchange(Session session, KeyLayout layout, int instances, boolean due) {
        Set<String> own = limiters.stream()
                .flatMap(limiter -> limiter.get().stream())
                .map(PolicyUsers::shortName)
                .collect(Collectors.toSet());
        if (limiters.isEmpty() || (!due && own.equals(listed) && instances == instancesAtLastExchange)) {
            return;
        }
        byte[] argument =
                Script.textArgument(instance, System.currentTimeMillis(), LIFE.toMillis(), String.join(" ", own));
        List<String> lists = Script.textReply(session.call(Script.POLICY_USERS, argument, layout.policyUsers())
                .join());
        Map<String, Integer> users = new HashMap<>();
        lists.stream()
                .flatMap(list -> Stream.of(list.split(" ", -1)))
                .filter(own::contains)
                .forEach(name -> users.merge(name, 1, Integer::sum));
        counts = new Counts(lists.size(), users);
        listed = own;
        instancesAtLastExchange = instances;
    }

    /** Two policies with one short name are counted together, which only makes their shares smaller. */
    private static String shortName(String policyId) {
        return Integer.toUnsignedString(policyId.hashCode(), Character.MAX_RADIX);
    }
}

package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What each policy's caller ids are, as far as its key tells. */
final class PolicyKeys {
    private static final Set<String> NAMES = Set.of("user", "ip");
    private static final Set<String> REQUEST_PARTS = Set.of("api-key", "user", "ip");

    /** Some applications sign a client in with its API key as the user's name. */
    private static final Pattern LIKE_A_KEY = Pattern.compile("[\\w+/=-]{20}");

    private final @Nullable RouteInspector inspector;

    PolicyKeys(@Nullable RouteInspector inspector) {
        this.inspector = inspector;
    }

    /** The key, or null for a policy that only the Java API uses. */
    @Nullable
    String of(Policy policy) {
        if (policy.isGlobal()) {
            return "global";
        }
        KeyedPolicy keyed = keyed(policy);
        return keyed == null ? null : keyed.key().toString();
    }

    /** Whether the id holds only a user's name or an address, and so may be shown. */
    boolean isName(Policy policy, Caller caller) {
        if (caller.isAnonymous()) {
            return of(policy) != null;
        }
        return isMadeOf(NAMES, policy) && !couldBeAKey(caller.id());
    }

    static boolean couldBeAKey(String userName) {
        return LIKE_A_KEY.matcher(userName).find();
    }

    /** Whether an API key, a user and an address are all that the key reads from a request. */
    boolean readsKnownParts(Policy policy) {
        return isMadeOf(REQUEST_PARTS, policy);
    }

    /** Whether a request that lacks the key is known by its address alone. */
    boolean hasOnePart(Policy policy) {
        String key = of(policy);
        return key != null && !key.contains("+");
    }

    /** The caller of a request with these fields, or none if that hangs on an address which is not among them. */
    Optional<Caller> callerOf(Policy policy, Fields fields) {
        KeyedPolicy keyed = keyed(policy);
        return keyed == null || inspector == null ? Optional.empty() : FieldKeys.callerOf(keyed, fields, inspector);
    }

    private @Nullable KeyedPolicy keyed(Policy policy) {
        return inspector == null ? null : inspector.keyed(policy.name());
    }

    private boolean isMadeOf(Set<String> kinds, Policy policy) {
        String key = of(policy);
        return key != null && kinds.containsAll(List.of(key.split("\\+")));
    }
}

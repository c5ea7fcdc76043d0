package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads each policy's key for the endpoint: which fields name its callers, and whether their ids may be shown. */
final class PolicyKeys {
    private static final Map<Key.Kind, String> FIELDS =
            Map.of(Key.Kind.API_KEY, "apiKey", Key.Kind.USER, "user", Key.Kind.IP, "address");

    private static final Set<Key.Kind> NAMES = Set.of(Key.Kind.USER, Key.Kind.IP, Key.Kind.CLAIM);

    /** Some applications sign a client in with its API key as the user's name. */
    private static final Pattern LIKE_A_KEY = Pattern.compile("[\\w+/=-]{20}");

    private final @Nullable RouteInspector inspector;

    PolicyKeys(@Nullable RouteInspector inspector) {
        this.inspector = inspector;
    }

    /** The key, or null for a policy that only the Java API uses. */
    @Nullable
    String of(Policy policy) {
        return policy.isGlobal()
                ? "global"
                : keyed(policy).map(keyed -> keyed.key().toString()).orElse(null);
    }

    /** None for a policy that only the Java API uses. */
    List<Key.Part> partsOf(Policy policy) {
        return keyed(policy).map(keyed -> keyed.key().parts()).orElse(List.of());
    }

    /** The parts that have no field of their own, such as a header or a resolver. */
    List<Key.Part> otherPartsOf(Policy policy) {
        return partsOf(policy).stream()
                .filter(part -> !FIELDS.containsKey(part.kind()))
                .toList();
    }

    boolean foldsNames(Policy policy) {
        return inspector != null && inspector.foldsNames(policy.name());
    }

    static String fieldOf(Key.Part part) {
        return "'" + FIELDS.getOrDefault(part.kind(), "caller") + "'";
    }

    /** Whether the id holds only users' names, claims and addresses, and so may be shown. */
    boolean isName(Policy policy, Caller caller) {
        List<Key.Part> parts = partsOf(policy);
        boolean onlyNames = parts.stream().allMatch(part -> NAMES.contains(part.kind()));
        return !parts.isEmpty()
                && !caller.isFingerprint()
                && (caller.isAnonymous() || (onlyNames && !couldBeAKey(caller.id())));
    }

    static boolean couldBeAKey(String userName) {
        return LIKE_A_KEY.matcher(userName).find();
    }

    /** The caller of a request with these fields, or none if that depends on an address which is not among them. */
    Optional<Caller> callerOf(Policy policy, Fields fields) {
        return keyed(policy).flatMap(keyed -> FieldKeys.callerOf(keyed, fields, Objects.requireNonNull(inspector)));
    }

    private Optional<KeyedPolicy> keyed(Policy policy) {
        return Optional.ofNullable(inspector).map(found -> found.keyed(policy.name()));
    }
}

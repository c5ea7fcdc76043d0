package dev.ratelimit;

import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.store.CallerHasher;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** One policy's overrides for callers and groups of callers. One thread at a time changes them, and any may read. */
final class CallerOverrides {
    private static final String ANY = "*";

    private final Policy policy;
    private final CallerHasher hasher;
    private final Map<String, PolicyOverride> callers = new ConcurrentHashMap<>();
    private final Map<String, PolicyOverride> groups = new ConcurrentHashMap<>();

    /** How many groups have each arrangement of wildcards. {@code *} sorts before {@code _}, so wider ones come first. */
    private final Map<String, Integer> wildcardsInUse = new ConcurrentSkipListMap<>();

    CallerOverrides(Policy policy, CallerHasher hasher) {
        this.policy = policy;
        this.hasher = hasher;
    }

    /** Whether the id joins several parts, of which one at least is a wildcard. */
    static boolean isPattern(String id) {
        return id.contains("+") && wildcardsOf(id).contains(ANY);
    }

    /** Turns {@code acme+*} into {@code _+*}. */
    static String wildcardsOf(String pattern) {
        return Arrays.stream(pattern.split("\\+", -1))
                .map(part -> part.equals(ANY) ? ANY : "_")
                .collect(Collectors.joining("+"));
    }

    void put(PolicyOverride override) {
        String fingerprint = Objects.requireNonNull(override.fingerprint());
        if (override.wildcards() == null) {
            callers.put(fingerprint, override);
        } else if (groups.put(fingerprint, override) == null) {
            wildcardsInUse.merge(override.wildcards(), 1, Integer::sum);
        }
    }

    void remove(PolicyOverride override) {
        if (override.wildcards() == null) {
            callers.remove(override.fingerprint());
        } else if (groups.remove(override.fingerprint()) != null) {
            wildcardsInUse.computeIfPresent(override.wildcards(), (wildcards, count) -> count == 1 ? null : count - 1);
        }
    }

    /** The overrides for a caller, to be applied in order: its groups', then its own, and any block last. */
    List<PolicyOverride> matching(Caller caller, String key) {
        PolicyOverride own = callers.isEmpty() ? null : callers.get(hasher.fingerprint(key));
        if (groups.isEmpty() || caller.isAnonymous()) {
            return own == null ? List.of() : List.of(own);
        }
        List<PolicyOverride> matching = new ArrayList<>();
        for (String wildcards : wildcardsInUse.keySet()) {
            String[] mask = wildcards.split("\\+", -1);
            String[] parts = caller.id().split("\\+", mask.length);
            if (parts.length == mask.length) {
                Arrays.setAll(parts, i -> mask[i].equals(ANY) ? ANY : parts[i]);
                PolicyOverride group = groups.get(hasher.hash(policy.keyOf(Caller.of(String.join("+", parts)))));
                if (group != null) {
                    matching.add(group);
                }
            }
        }
        if (own != null) {
            matching.add(own);
        }
        matching.sort((one, other) -> Boolean.compare(one.kind() == Kind.BLOCK, other.kind() == Kind.BLOCK));
        return matching;
    }
}

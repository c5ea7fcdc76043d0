package dev.ratelimit;

import dev.ratelimit.PolicyOverride.Kind;
import dev.ratelimit.store.CallerHasher;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One policy's overrides for callers and groups of callers. One thread at a time changes them, and any may read. */
final class CallerOverrides {
    private static final String ANY = "*";

    /** Patterns of up to three parts. A fourth would add 15, to each stored refusal of a caller with such an id. */
    private static final List<String> TAGGED_WILDCARDS =
            List.of("*+*", "*+_", "_+*", "*+*+*", "*+*+_", "*+_+*", "*+_+_", "_+*+*", "_+*+_", "_+_+*");

    /** 36 bits: among 10,000 overrides, a look-up meets another group's less than once in 500,000. */
    private static final int TAG_LENGTH = 6;

    private final Policy policy;
    private final CallerHasher hasher;
    private final Map<String, PolicyOverride> callers = new ConcurrentHashMap<>();
    private final Map<String, PolicyOverride> groups = new ConcurrentHashMap<>();

    /**
     * How many groups have each arrangement of wildcards. {@code *} sorts before {@code _}, so wider ones come first.
     */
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
        String tags = caller.groups();
        List<PolicyOverride> matching = tags == null ? groupsMatching(caller.id()) : groupsTagged(tags);
        if (own != null) {
            matching.add(own);
        }
        matching.sort((one, other) -> Boolean.compare(one.kind() == Kind.BLOCK, other.kind() == Kind.BLOCK));
        return matching;
    }

    /**
     * A fingerprint cannot be matched against a pattern, and the override may be made after the id was last seen. So
     * this gives the start of the fingerprint of each pattern that would match: of acme+*, *+ann and *+* for acme+ann.
     */
    static String groupsOf(Caller caller, Policy policy, CallerHasher hasher) {
        if (caller.isAnonymous() || caller.isFingerprint()) {
            return Objects.requireNonNullElse(caller.groups(), "");
        }
        return TAGGED_WILDCARDS.stream()
                .map(wildcards -> fingerprintOfPattern(wildcards, caller.id(), policy, hasher))
                .filter(Objects::nonNull)
                .map(fingerprint -> fingerprint.substring(0, TAG_LENGTH))
                .collect(Collectors.joining());
    }

    private List<PolicyOverride> groupsMatching(String id) {
        List<PolicyOverride> matching = new ArrayList<>();
        for (String wildcards : wildcardsInUse.keySet()) {
            String fingerprint = fingerprintOfPattern(wildcards, id, policy, hasher);
            PolicyOverride group = fingerprint == null ? null : groups.get(fingerprint);
            if (group != null) {
                matching.add(group);
            }
        }
        return matching;
    }

    private List<PolicyOverride> groupsTagged(String tags) {
        return groups.entrySet().stream()
                .filter(group -> IntStream.range(0, tags.length() / TAG_LENGTH)
                        .anyMatch(i -> tags.regionMatches(i * TAG_LENGTH, group.getKey(), 0, TAG_LENGTH)))
                .map(Map.Entry::getValue)
                .sorted(Comparator.comparing(group -> Objects.requireNonNull(group.wildcards())))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** Of {@code acme+*}, for {@code _+*} and {@code acme+ann}. Null if the id has too few parts. */
    private static @Nullable String fingerprintOfPattern(
            String wildcards, String id, Policy policy, CallerHasher hasher) {
        String[] mask = wildcards.split("\\+", -1);
        String[] parts = id.split("\\+", mask.length);
        if (parts.length != mask.length) {
            return null;
        }
        Arrays.setAll(parts, i -> mask[i].equals(ANY) ? ANY : parts[i]);
        return hasher.hash(policy.keyOf(Caller.of(String.join("+", parts))));
    }
}

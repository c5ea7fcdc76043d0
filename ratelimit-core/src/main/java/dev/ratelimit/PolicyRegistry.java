package dev.ratelimit;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.text.Names;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A limiter's policies by name, kept in step with the overrides on the override store. */
final class PolicyRegistry {
    private static final System.Logger LOG = System.getLogger(Overrides.class.getName());

    private final CallerHasher hasher;
    private final Clock clock;
    private final Map<String, Policy> byId = new LinkedHashMap<>();

    /** By each policy's id and by its name as given, so that the usual spelling needs no conversion. */
    private final Map<String, LivePolicy> live = new ConcurrentHashMap<>();

    private List<PolicyOverride> overrides = List.of();
    private volatile @Nullable Instant nextExpiry;

    PolicyRegistry(CallerHasher hasher, Clock clock) {
        this.hasher = hasher;
        this.clock = clock;
    }

    synchronized void add(Policy policy) {
        Policy other = byId.putIfAbsent(policy.id(), policy);
        if (other != null) {
            throw new InvalidPolicyException(
                    policy.name(), "name", "there is a policy " + Names.quote(other.name()) + " already");
        }
        compile(policy);
    }

    LivePolicy get(String name) {
        dropLapsedOverrides();
        LivePolicy found = live.get(name);
        if (found == null) {
            found = live.get(Names.canonical(name));
        }
        if (found == null) {
            throw new IllegalArgumentException("There is no policy " + Names.quote(name) + ". The policies are "
                    + all().stream().map(Policy::name).toList());
        }
        return found;
    }

    synchronized List<Policy> all() {
        return List.copyOf(byId.values());
    }

    boolean has(String id) {
        return live.containsKey(id);
    }

    boolean anyHasPlan(String plan) {
        return live.values().stream().anyMatch(policy -> policy.hasPlan(plan));
    }

    synchronized List<PolicyOverride> overrides() {
        dropLapsedOverrides();
        return overrides;
    }

    synchronized void read(Map<String, String> notices) {
        List<PolicyOverride> posted = new ArrayList<>();
        notices.forEach((id, text) -> {
            try {
                posted.add(PolicyOverride.decode(text));
            } catch (RuntimeException e) {
                LOG.log(Level.WARNING, "Ignoring the override " + Names.quote(id) + ": " + e.getMessage());
            }
        });
        apply(posted);
    }

    private void dropLapsedOverrides() {
        Instant expiry = nextExpiry;
        if (expiry != null && !clock.instant().isBefore(expiry)) {
            synchronized (this) {
                apply(overrides);
            }
        }
    }

    private void apply(List<PolicyOverride> posted) {
        Instant now = clock.instant();
        List<PolicyOverride> before = overrides;
        overrides = posted.stream()
                .filter(override -> !override.hasLapsedAt(now))
                .sorted(Comparator.comparing(PolicyOverride::id))
                .toList();
        List<PolicyOverride> ended = missingFrom(overrides, before);
        List<PolicyOverride> begun = missingFrom(before, overrides);
        ended.forEach(override -> LOG.log(Level.INFO, "Rate limit override ended: " + override));
        begun.forEach(override -> LOG.log(Level.INFO, "Rate limit override in force: " + override));
        for (Policy policy : byId.values()) {
            if (!on(policy, ended).isEmpty() || !on(policy, begun).isEmpty()) {
                compile(policy);
            }
        }
        nextExpiry = overrides.stream()
                .map(PolicyOverride::expiry)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    private void compile(Policy policy) {
        List<PolicyOverride> fitting = on(policy, overrides).stream()
                .filter(override -> fits(policy, override))
                .toList();
        LivePolicy compiled = new LivePolicy(policy, fitting, hasher);
        live.put(policy.id(), compiled);
        live.put(policy.name(), compiled);
    }

    /** An override was checked against the policy of its day, which a later deployment may have changed. */
    private static boolean fits(Policy policy, PolicyOverride override) {
        try {
            PolicyChecks.checkLimits(policy, "limit", Objects.requireNonNullElse(override.limits(), List.of()));
            return true;
        } catch (InvalidPolicyException e) {
            LOG.log(Level.WARNING, "Ignoring the override " + override + ": " + e.problem());
            return false;
        }
    }

    private static List<PolicyOverride> on(Policy policy, List<PolicyOverride> some) {
        return some.stream()
                .filter(override -> override.policy().equals(policy.id()))
                .toList();
    }

    private static List<PolicyOverride> missingFrom(List<PolicyOverride> others, List<PolicyOverride> some) {
        List<PolicyOverride> missing = new ArrayList<>(some);
        missing.removeAll(new HashSet<>(others));
        return missing;
    }
}

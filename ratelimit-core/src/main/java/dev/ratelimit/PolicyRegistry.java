package dev.ratelimit;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.StoredOverride;
import dev.ratelimit.text.Names;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A limiter's policies by name, kept in step with the overrides in its store. */
final class PolicyRegistry {
    private static final System.Logger LOG = System.getLogger(Overrides.class.getName());

    private record Listed(PolicyOverride override, boolean underOtherSecret) {}

    private final CallerHasher hasher;
    private final Clock clock;
    private final OverrideCodec codec;
    private final Map<String, Policy> byId = new LinkedHashMap<>();

    /** By each policy's id and by its name as given, so that the usual spelling needs no conversion. */
    private volatile Map<String, LivePolicy> live = new ConcurrentHashMap<>();

    /** By id, each policy as it was before its last replacement, for work that began before that. */
    private final Map<String, LivePolicy> replacedById = new ConcurrentHashMap<>();

    private final Map<String, Listed> overridesById = new TreeMap<>();

    /** No override lapses before this. */
    private volatile @Nullable Instant nextExpiry;

    PolicyRegistry(CallerHasher hasher, Clock clock) {
        this.hasher = hasher;
        this.clock = clock;
        this.codec = new OverrideCodec(new KeySecret(hasher));
    }

    OverrideCodec codec() {
        return codec;
    }

    synchronized void add(Policy policy) {
        putNew(policy, byId);
        publish(compile(policy, callerOverridesOn(policy)), live);
    }

    /** A request sees all of the change or none of it. Policies that leave stay in {@link #live}. */
    synchronized void replacePolicies(Collection<Policy> outgoing, Collection<Policy> incoming) {
        Map<String, Policy> next = new HashMap<>(byId);
        outgoing.forEach(policy -> next.remove(policy.id()));
        incoming.forEach(policy -> putNew(policy, next));
        Map<String, LivePolicy> nextLive = new ConcurrentHashMap<>(live);
        incoming.forEach(policy -> publish(compile(policy, callerOverridesOn(policy)), nextLive));
        incoming.stream()
                .map(policy -> live.get(policy.id()))
                .filter(Objects::nonNull)
                .forEach(replaced -> replacedById.put(replaced.policy().id(), replaced));
        byId.keySet().retainAll(next.keySet());
        incoming.forEach(policy -> byId.put(policy.id(), policy));
        live = nextLive;
    }

    private static void putNew(Policy policy, Map<String, Policy> byId) {
        Policy other = byId.putIfAbsent(policy.id(), policy);
        if (other != null) {
            throw new InvalidPolicyException(
                    policy.name(), "name", "there is a policy " + Names.quote(other.name()) + " already");
        }
    }

    private CallerOverrides callerOverridesOn(Policy policy) {
        CallerOverrides callerOverrides = new CallerOverrides(policy, hasher);
        for (Listed listed : overridesById.values()) {
            PolicyOverride override = listed.override();
            if (override.policy().equals(policy.id())
                    && fitsOrWarns(policy, override)
                    && override.fingerprint() != null) {
                callerOverrides.put(override);
            }
        }
        return callerOverrides;
    }

    /**
     * A refresh may turn 100/min at a cost of 50 into 10/min at a cost of 5. A request that was priced before it would
     * never fit the new limit, so it keeps the policy that it began with.
     */
    LivePolicy get(Charge charge) {
        LivePolicy current = get(charge.policy());
        Policy definition = charge.definition();
        if (definition == null || definition == current.policy()) {
            return current;
        }
        LivePolicy replaced = replacedById.get(current.policy().id());
        return replaced != null && replaced.policy() == definition ? replaced : current;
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
        return overridesById.values().stream().map(Listed::override).toList();
    }

    /** Why a listed override has no effect here, or null if it has. */
    synchronized @Nullable String whyIgnored(PolicyOverride override) {
        Listed listed = overridesById.get(override.id());
        if (listed != null && listed.underOtherSecret()) {
            return "it was made under another key-secret, so it matches no caller";
        }
        Policy policy = byId.get(override.policy());
        return policy == null ? "there is no such policy" : misfit(policy, override);
    }

    /** The work is in proportion to the change, and an override for a caller leaves all others' limits as they are. */
    synchronized void changed(Collection<StoredOverride> put, Collection<String> removedIds) {
        removedIds.forEach(id -> replace(id, null));
        put.forEach(stored -> replace(stored.id(), read(stored)));
    }

    private @Nullable Listed read(StoredOverride stored) {
        try {
            PolicyOverride override = codec.decode(stored);
            return override.hasLapsedAt(clock.instant())
                    ? null
                    : new Listed(override, override.fingerprint() != null && codec.isUnderOtherSecret(stored));
        } catch (RuntimeException e) {
            LOG.log(Level.WARNING, "Ignoring the override " + Names.quote(stored.id()) + ": " + e.getMessage());
            return null;
        }
    }

    private void replace(String id, @Nullable Listed next) {
        Listed last = next == null ? overridesById.remove(id) : overridesById.put(id, next);
        if (Objects.equals(last, next)) {
            return;
        }
        if (last != null) {
            LOG.log(Level.INFO, "Rate limit override ended: " + last.override());
        }
        if (next != null) {
            begin(next);
        } else if (last != null) {
            apply(last.override(), false);
        }
    }

    private void begin(Listed listed) {
        PolicyOverride override = listed.override();
        if (listed.underOtherSecret()) {
            LOG.log(Level.ERROR, "Ignoring the override " + override + ": " + whyIgnored(override));
        } else {
            LOG.log(Level.INFO, "Rate limit override in force: " + override);
        }
        Policy policy = byId.get(override.policy());
        apply(override, policy != null && fitsOrWarns(policy, override));
        Instant soonest = nextExpiry;
        if (override.expiry() != null && (soonest == null || override.expiry().isBefore(soonest))) {
            nextExpiry = override.expiry();
        }
    }

    /** In one step, so that no request sees the configured limit between an override and its replacement. */
    private void apply(PolicyOverride override, boolean inForce) {
        LivePolicy current = live.get(override.policy());
        if (current == null) {
            return;
        }
        if (override.fingerprint() == null) {
            publish(compile(current.policy(), current.callerOverrides()), live);
        } else if (inForce) {
            current.callerOverrides().put(override);
        } else {
            current.callerOverrides().remove(override);
        }
    }

    private void dropLapsedOverrides() {
        Instant expiry = nextExpiry;
        if (expiry != null && !clock.instant().isBefore(expiry)) {
            dropLapsedAt(clock.instant());
        }
    }

    private synchronized void dropLapsedAt(Instant now) {
        overridesById.entrySet().stream()
                .filter(entry -> entry.getValue().override().hasLapsedAt(now))
                .map(Map.Entry::getKey)
                .toList()
                .forEach(id -> replace(id, null));
        nextExpiry = overridesById.values().stream()
                .map(listed -> listed.override().expiry())
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    private LivePolicy compile(Policy policy, CallerOverrides callerOverrides) {
        List<PolicyOverride> fitting = overridesById.values().stream()
                .map(Listed::override)
                .filter(override -> override.fingerprint() == null
                        && override.policy().equals(policy.id())
                        && misfit(policy, override) == null)
                .toList();
        return new LivePolicy(policy, fitting, callerOverrides, hasher);
    }

    /** The policy that it replaces may have spelt the name in another way. */
    private static void publish(LivePolicy compiled, Map<String, LivePolicy> live) {
        LivePolicy replaced = live.put(compiled.policy().id(), compiled);
        live.put(compiled.policy().name(), compiled);
        if (replaced != null) {
            live.remove(replaced.policy().name(), replaced);
        }
    }

    private static boolean fitsOrWarns(Policy policy, PolicyOverride override) {
        String misfit = misfit(policy, override);
        if (misfit != null) {
            LOG.log(Level.WARNING, "Ignoring the override " + override + ": " + misfit);
        }
        return misfit == null;
    }

    /** An override was checked against the policy of its day, which a later deployment may have changed. */
    private static @Nullable String misfit(Policy policy, PolicyOverride override) {
        if (override.plan() != null
                && policy.planOf(Caller.of("", override.plan())).isEmpty()) {
            return "the policy has no such plan";
        }
        if (override.fingerprint() != null && policy.isGlobal()) {
            return "a global policy has no callers";
        }
        try {
            PolicyChecks.checkLimits(policy, "limit", Objects.requireNonNullElse(override.limits(), List.of()));
            return null;
        } catch (InvalidPolicyException e) {
            return e.problem();
        }
    }
}

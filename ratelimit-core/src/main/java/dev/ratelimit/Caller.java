package dev.ratelimit;

import dev.ratelimit.store.CallerHasher;
import dev.ratelimit.store.FingerprintKey;
import dev.ratelimit.text.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whose budget is spent. Immutable. Its id reaches Redis only as a hash, and {@code toString} leaves it out. */
public final class Caller {
    /** The plan of callers who are known only by their address. */
    public static final String ANONYMOUS = "anonymous";

    /** Longer ids are kept as a hash in memory too, so that a capped number of callers takes capped space. */
    private static final int LONGEST_KEPT_ID = 128;

    /** No policy has an empty name, so this entry of {@link #limits} stands for all of them. */
    private static final String EVERY_POLICY = "";

    private record Fingerprint(String key, String groups) {}

    private final String id;
    private final boolean anonymous;
    private final @Nullable String plan;
    private final Map<String, List<Limit>> limits;
    private final @Nullable Fingerprint fingerprint;

    private Caller(String id, boolean anonymous, @Nullable String plan, Map<String, List<Limit>> limits) {
        this(id, anonymous, plan, limits, null);
    }

    private Caller(
            String id,
            boolean anonymous,
            @Nullable String plan,
            Map<String, List<Limit>> limits,
            @Nullable Fingerprint fingerprint) {
        this.id = Objects.requireNonNull(id, "a caller's id must not be null");
        this.anonymous = anonymous;
        this.plan = plan;
        this.limits = limits;
        this.fingerprint = fingerprint;
    }

    public static Caller of(String id) {
        return of(id, null);
    }

    /** A caller on a plan. A policy without that plan applies its own limit. */
    public static Caller of(String id, @Nullable String plan) {
        return new Caller(id, false, plan, Map.of());
    }

    /** A caller on the plan {@code anonymous}. It never shares a budget with {@code Caller.of(address)}. */
    public static Caller anonymous(String address) {
        return new Caller(address, true, ANONYMOUS, Map.of());
    }

    /**
     * The caller of an earlier {@link DecisionEvent}, on any instance, for looking at, resetting or overriding its
     * budget in Redis. Its id is the fingerprint.
     */
    public static Caller byFingerprint(String fingerprint, int shard, String groups) {
        if (!fingerprint.matches("[\\w-]{16}") || shard < 0 || shard > Character.MAX_VALUE) {
            throw new IllegalArgumentException("Give a fingerprint, a shard and groups as a DecisionEvent has them");
        }
        return new Caller(
                fingerprint, false, null, Map.of(), new Fingerprint(FingerprintKey.of(fingerprint, shard), groups));
    }

    /** This caller under another id, with the same plan and limits. */
    public Caller withId(String id) {
        return new Caller(id, anonymous, plan, limits);
    }

    /** This caller on another plan, or on none. */
    public Caller withPlan(@Nullable String plan) {
        return new Caller(id, anonymous, plan, limits, fingerprint);
    }

    /** This caller with limits of its own, such as {@code "5000/min"} or {@code "unlimited"}, on every policy. */
    public Caller withLimits(String... limits) {
        return withLimitsFor(EVERY_POLICY, limits);
    }

    /** This caller with limits of its own on one policy. */
    public Caller withLimitsFor(String policy, String... limits) {
        if (limits.length == 0) {
            throw new IllegalArgumentException("A caller's own limits are empty; give one such as 60/min");
        }
        Map<String, List<Limit>> all = new HashMap<>(this.limits);
        all.put(Names.canonical(policy), Limit.parseAllOrUnlimited(limits));
        return new Caller(id, anonymous, plan, Map.copyOf(all), fingerprint);
    }

    public String id() {
        return id;
    }

    public @Nullable String plan() {
        return plan;
    }

    /** Whether it was made {@link #byFingerprint}. */
    public boolean isFingerprint() {
        return fingerprint != null;
    }

    public boolean isAnonymous() {
        return anonymous;
    }

    /** Its own limits on the policy, or null if it has none. An empty list is unlimited. */
    public @Nullable List<Limit> limitsOn(Policy policy) {
        return limits.isEmpty() ? null : limits.getOrDefault(policy.id(), limits.get(EVERY_POLICY));
    }

    /** The policies that its own limits name. */
    Stream<String> policiesWithOwnLimits() {
        return limits.keySet().stream().filter(policy -> !policy.equals(EVERY_POLICY));
    }

    /** Null unless it was made {@link #byFingerprint}. */
    @Nullable
    String groups() {
        return fingerprint == null ? null : fingerprint.groups();
    }

    boolean hasOwnLimits() {
        return !limits.isEmpty();
    }

    /** An ordinary id is its own key. All other keys start with NUL and a letter for their kind, so none collide. */
    String key(UnaryOperator<String> toCanonical) {
        if (fingerprint != null) {
            return fingerprint.key();
        }
        String key = anonymous ? id : toCanonical.apply(id);
        if (key.length() > LONGEST_KEPT_ID || key.startsWith("\0")) {
            return (anonymous ? "\0A" : "\0H") + CallerHasher.UNKEYED.hash(key);
        }
        return anonymous ? "\0a" + key : key;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Caller that
                && id.equals(that.id)
                && anonymous == that.anonymous
                && Objects.equals(plan, that.plan)
                && limits.equals(that.limits)
                && Objects.equals(fingerprint, that.fingerprint);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    @Override
    public String toString() {
        return plan == null ? "Caller" : "Caller on plan " + Names.quote(plan);
    }
}

package dev.ratelimit;

import dev.ratelimit.text.Names;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A named set of limits that gives each caller a budget. Immutable. */
public final class Policy {
    private static final Duration LEAKY_BUCKET_MAX_WAIT = Duration.ofSeconds(5);

    private final String name;
    private final String id;
    private final List<Limit> limits;
    private final Map<String, List<Limit>> plans;
    private final Algorithm algorithm;
    private final Count count;
    private final Duration maxWait;
    private final Duration ban;
    private final Mode mode;
    private final OnOutage onOutage;
    private final ZoneId zone;
    private final boolean global;
    private final boolean pausable;
    private final double tolerance;
    private final UnaryOperator<String> callerIds;

    private Policy(Builder builder) {
        name = builder.name;
        id = Names.canonical(name);
        limits = builder.limits;
        plans = Collections.unmodifiableMap(new LinkedHashMap<>(builder.plans));
        algorithm = builder.algorithm;
        count = builder.count;
        Duration defaultMaxWait = algorithm == Algorithm.LEAKY_BUCKET ? LEAKY_BUCKET_MAX_WAIT : Duration.ZERO;
        maxWait = builder.maxWait == null ? defaultMaxWait : builder.maxWait;
        ban = builder.ban;
        mode = builder.mode;
        onOutage = builder.onOutage;
        zone = builder.zone;
        global = builder.global;
        pausable = builder.pausable;
        tolerance = builder.tolerance;
        callerIds = builder.callerIds;
    }

    /** A token-bucket policy with these limits, such as {@code "60/min"}. */
    public static Policy of(String name, String... limits) {
        return named(name).limit(limits).build();
    }

    public static Builder named(String name) {
        return new Builder(name);
    }

    public String name() {
        return name;
    }

    /** The name under which usage is stored: {@code perkey} for {@code per-key}. A route stays as it is. */
    public String id() {
        return id;
    }

    /** The limits of a caller on none of the plans. All must hold. */
    public List<Limit> limits() {
        return limits;
    }

    /** Each plan's limits, in the order given. An unlimited plan has none. */
    public Map<String, List<Limit>> plans() {
        return plans;
    }

    /** The caller's plan as {@link #plans} spells it, or none if this policy does not have it. */
    public Optional<String> planOf(Caller caller) {
        String plan = caller.plan();
        return plans.keySet().stream()
                .filter(known -> plan != null && Names.canonical(known).equals(Names.canonical(plan)))
                .findAny();
    }

    public Algorithm algorithm() {
        return algorithm;
    }

    public Count count() {
        return count;
    }

    public Duration maxWait() {
        return maxWait;
    }

    /** How long a caller who exceeds the limit stays refused; zero for no ban. */
    public Duration ban() {
        return ban;
    }

    public Mode mode() {
        return mode;
    }

    public OnOutage onOutage() {
        return onOutage;
    }

    public ZoneId zone() {
        return zone;
    }

    /** Whether all callers share one budget. */
    public boolean isGlobal() {
        return global;
    }

    /** The part of a limit by which all instances together may exceed it; zero if it is exact. */
    public double tolerance() {
        return tolerance;
    }

    /** Whether {@link RateLimiter#pause} applies to it. */
    public boolean isPausable() {
        return pausable;
    }

    /** What tells this caller from the others in a store. */
    String keyOf(Caller caller) {
        return global ? "" : caller.key(callerIds);
    }

    @Override
    public String toString() {
        return name + " " + limits + " " + algorithm;
    }

    /** Collects a policy's settings. Only the limit is required. */
    public static final class Builder {
        private final String name;
        private final Map<String, List<Limit>> plans = new LinkedHashMap<>();
        private List<Limit> limits = List.of();
        private Algorithm algorithm = Algorithm.TOKEN_BUCKET;
        private Count count = Count.COST;
        private @Nullable Duration maxWait;
        private Duration ban = Duration.ZERO;
        private Mode mode = Mode.ENFORCE;
        private OnOutage onOutage = OnOutage.LOCAL;
        private ZoneId zone = ZoneOffset.UTC;
        private boolean global;
        private boolean pausable;
        private double tolerance;
        private UnaryOperator<String> callerIds = UnaryOperator.identity();

        private Builder(String name) {
            this.name = name;
        }

        public Builder limit(String... limits) {
            return limit(parse("limit", Limit::parseAll, limits));
        }

        public Builder limit(List<Limit> limits) {
            this.limits = List.copyOf(limits);
            return this;
        }

        /** Other limits, or {@code "unlimited"}, for callers on a plan. */
        public Builder plan(String plan, String... limits) {
            plans.put(plan, parse("plans." + plan, Limit::parseAllOrUnlimited, limits));
            return this;
        }

        public Builder algorithm(Algorithm algorithm) {
            this.algorithm = algorithm;
            return this;
        }

        public Builder count(Count count) {
            this.count = count;
            return this;
        }

        /** How long a request may queue for its tokens. The default is 5 s for a leaky bucket, and else zero. */
        public Builder maxWait(Duration maxWait) {
            this.maxWait = maxWait;
            return this;
        }

        public Builder ban(Duration ban) {
            this.ban = ban;
            return this;
        }

        public Builder mode(Mode mode) {
            this.mode = mode;
            return this;
        }

        public Builder onOutage(OnOutage onOutage) {
            this.onOutage = onOutage;
            return this;
        }

        /** Where days and months begin. */
        public Builder zone(ZoneId zone) {
            this.zone = zone;
            return this;
        }

        /** Gives all callers one budget, whatever their ids. */
        public Builder global() {
            this.global = true;
            return this;
        }

        /**
         * Lets an instance admit a caller who is well within its limits without waiting for Redis.
         *
         * @param fraction up to 0.25: the part of a limit by which all instances together may exceed it
         */
        public Builder tolerance(double fraction) {
            this.tolerance = fraction;
            return this;
        }

        /** Lets {@link RateLimiter#pause} close a budget for a while. Each decision then reads one more key. */
        public Builder pausable() {
            this.pausable = true;
            return this;
        }

        /** Maps every spelling of a caller's id to one, such as an e-mail address to lower case. */
        public Builder callerIds(UnaryOperator<String> toCanonical) {
            this.callerIds = toCanonical;
            return this;
        }

        /**
         * Checks the settings against each other.
         *
         * @throws InvalidPolicyException if they cannot be enforced
         */
        public Policy build() {
            Policy policy = new Policy(this);
            PolicyChecks.check(policy);
            return policy;
        }

        private List<Limit> parse(String setting, Function<String[], List<Limit>> parser, String... texts) {
            if (texts.length == 0) {
                throw new InvalidPolicyException(name, setting, "it is empty; give a limit such as 60/min");
            }
            try {
                return parser.apply(texts);
            } catch (IllegalArgumentException e) {
                throw new InvalidPolicyException(name, setting, String.valueOf(e.getMessage()));
            }
        }
    }
}

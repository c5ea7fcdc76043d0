package dev.ratelimit.spring.policy;

import dev.ratelimit.Algorithm;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Compiles each method's {@link RateLimited} annotations, once. */
public final class Annotations {
    private record Target(Class<?> type, Method method) {}

    private final Map<Target, MethodLimits> handlers = new ConcurrentHashMap<>();
    private final Map<Target, MethodLimits> calls = new ConcurrentHashMap<>();
    private final KeyedPolicies policies;
    private final Resolvers resolvers;
    private final ApplicationContext context;

    Annotations(KeyedPolicies policies, Resolvers resolvers, ApplicationContext context) {
        this.policies = policies;
        this.resolvers = resolvers;
        this.context = context;
    }

    public static String describe(Class<?> type, Method method) {
        return "@RateLimited on " + type.getName() + "." + method.getName() + "()";
    }

    /** A handler's limits. {@code route} names its own policies, if this is the first time that it is seen. */
    public MethodLimits of(Class<?> type, Method method, Supplier<String> route) {
        Target target = new Target(type, method);
        MethodLimits known = handlers.get(target);
        return known != null
                ? known
                : handlers.computeIfAbsent(target, absent -> compile(type, method, route.get(), Key.USER));
    }

    /** The limits of a method that is no handler. Its own policies are named as {@code Mailer.send}. */
    public MethodLimits ofCall(Class<?> type, Method method) {
        Target target = new Target(type, method);
        MethodLimits known = calls.get(target);
        return known != null ? known : calls.computeIfAbsent(target, absent -> compileCall(type, method));
    }

    /** Stops start-up for a fault on a handler that {@link #of} will see only when it is called. */
    public void check(Class<?> type, Method method) {
        if (!handlers.containsKey(new Target(type, method))) {
            compile(type, method, null, Key.USER);
        }
    }

    /** Whether the method is annotated itself, and not only through its class. */
    public static boolean isOnMethod(Class<?> type, Method method) {
        return declarations(type, method).stream()
                .anyMatch(place -> annotationsOn(place).isPresent(RateLimited.class));
    }

    /** Whether a key or a cost of the method's is an expression. It needs no policies, and so can be asked early. */
    public static boolean readArguments(Class<?> type, Method method, Environment environment) {
        return places(type, method).stream()
                .flatMap(place -> annotationsOn(place).stream(RateLimited.class))
                .map(MergedAnnotation::synthesize)
                .anyMatch(annotation -> !annotation.costExpression().isEmpty()
                        || isExpression(environment.resolvePlaceholders(annotation.key())));
    }

    /** Refuses an override that the fixed cost of a method which is no handler could never fit. */
    public void checkOverride(Policy policy, PolicyOverride override) {
        for (MethodLimits limits : calls.values()) {
            if (limits.policies().stream()
                    .anyMatch(met -> met.countsCost() && met.policy().id().equals(policy.id()))) {
                limits.cost().checkOverride(policy, override);
            }
        }
    }

    boolean name(String policy) {
        return Stream.concat(calls.values().stream(), handlers.values().stream())
                .flatMap(limits -> limits.policies().stream())
                .anyMatch(met -> met.name().equals(policy));
    }

    void compileCallsOf(Annotations earlier) {
        earlier.calls.keySet().stream()
                .sorted(Comparator.comparing(target -> target.type.getName() + " " + target.method))
                .forEach(target -> ofCall(target.type, target.method));
    }

    private MethodLimits compileCall(Class<?> type, Method method) {
        MethodLimits limits = compile(type, method, type.getSimpleName() + "." + method.getName(), Key.GLOBAL);
        Cost cost = limits.cost();
        if (cost.resolver() != null) {
            throw new InvalidSettingException(
                    cost.where(), "a costResolver prices a request, and the method is no handler; use costExpression");
        }
        List<KeyedPolicy> charged =
                limits.policies().stream().filter(KeyedPolicy::countsCost).toList();
        if (charged.isEmpty() && !cost.equals(Cost.DEFAULT)) {
            throw new InvalidSettingException(
                    cost.where(), "it has a cost but nothing to enforce; add a limit, or a policy that counts cost");
        }
        for (KeyedPolicy keyed : charged) {
            if (!cost.fits(keyed.policy(), keyed.policy().limits())) {
                throw new InvalidSettingException(
                        cost.where(),
                        cost.neverFits(keyed.policy(), keyed.policy().limits()));
            }
        }
        return limits;
    }

    private synchronized MethodLimits compile(Class<?> beanType, Method method, @Nullable String name, Key defaultKey) {
        String where = describe(beanType, method);
        Map<Policy, KeyedPolicy> met = new LinkedHashMap<>();
        Cost cost = null;
        for (AnnotatedElement place : places(beanType, method)) {
            boolean limitsOverridden = false;
            for (List<RateLimited> level : nearestFirst(place)) {
                for (RateLimited annotation : level) {
                    check(annotation, where);
                    if (!annotation.policy().isEmpty()) {
                        KeyedPolicy named = named(annotation, where);
                        met.merge(named.policy(), named, (one, other) -> withOneKey(one, other, where));
                    } else if (annotation.limit().length > 0 && !limitsOverridden) {
                        KeyedPolicy own = inline(annotation, name, defaultKey, where);
                        met.put(own.policy(), own);
                    }
                }
                limitsOverridden |= level.stream().anyMatch(annotation -> annotation.limit().length > 0);
                cost = cost == null ? cost(level, where) : cost;
            }
        }
        if (met.isEmpty() && cost == null) {
            return MethodLimits.NONE;
        }
        cost = cost == null ? Cost.DEFAULT : cost;
        Arguments arguments = new Arguments(method);
        Stream.concat(
                        met.values().stream().flatMap(policy -> policy.key().names(Key.Kind.ARGUMENT).stream()),
                        Stream.ofNullable(cost.expression()))
                .forEach(text -> arguments.parse(text, context, where));
        return new MethodLimits(List.copyOf(met.values()), cost, arguments.isEmpty() ? null : arguments);
    }

    /** An inherited method is annotated where it is declared, but its class may add an interface that is too. */
    private static List<AnnotatedElement> declarations(Class<?> beanType, Method method) {
        List<AnnotatedElement> places = new ArrayList<>(List.of(method));
        for (Class<?> type : ClassUtils.getAllInterfacesForClassAsSet(beanType)) {
            Method declared = type.isAssignableFrom(method.getDeclaringClass())
                    ? null
                    : ClassUtils.getMethodIfAvailable(type, method.getName(), method.getParameterTypes());
            if (declared != null && !declared.equals(method)) {
                places.add(declared);
            }
        }
        return places;
    }

    private static List<AnnotatedElement> places(Class<?> beanType, Method method) {
        List<AnnotatedElement> places = declarations(beanType, method);
        if (places.stream().noneMatch(place -> annotationsOn(place).isPresent(RateLimited.Exempt.class))) {
            places.add(beanType);
        }
        return places;
    }

    private KeyedPolicy named(RateLimited annotation, String where) {
        String name = resolve(annotation.policy(), where);
        String key = resolve(annotation.key(), where);
        return key.isEmpty() ? policies.named(name, where) : policies.keyedBy(key, name, where);
    }

    /** A policy is charged once, so an expression replaces its key wherever else the method names it. */
    private static KeyedPolicy withOneKey(KeyedPolicy one, KeyedPolicy other, String where) {
        if (!one.key().has(Key.Kind.ARGUMENT)) {
            return other;
        }
        if (other.key().has(Key.Kind.ARGUMENT)
                && !other.key().parts().equals(one.key().parts())) {
            throw new InvalidSettingException(
                    where,
                    "it gives the policy " + Names.quote(one.name())
                            + " two keys, but a call is charged to a policy once; use a policy for each");
        }
        return one;
    }

    private static boolean isExpression(String key) {
        return key.strip().startsWith("#");
    }

    public static MergedAnnotations annotationsOn(AnnotatedElement place) {
        return MergedAnnotations.from(place, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }

    /** The annotations on each step of the inheritance hierarchy. */
    private static Collection<List<RateLimited>> nearestFirst(AnnotatedElement place) {
        return annotationsOn(place).stream(RateLimited.class)
                .collect(Collectors.groupingBy(
                        MergedAnnotation::getAggregateIndex,
                        TreeMap::new,
                        Collectors.mapping(MergedAnnotation::synthesize, Collectors.toList())))
                .values();
    }

    private void check(RateLimited annotation, String where) {
        boolean named = !annotation.policy().isEmpty();
        boolean inline = annotation.limit().length > 0;
        if (named && inline) {
            throw new InvalidSettingException(
                    where,
                    "it has both the policy " + Names.quote(annotation.policy())
                            + " and a limit; keep one, or write two annotations");
        }
        boolean strayKey = !annotation.key().isEmpty() && !(named && isExpression(resolve(annotation.key(), where)));
        if (!inline
                && (strayKey || !annotation.maxWait().isEmpty() || annotation.algorithm() != Algorithm.TOKEN_BUCKET)) {
            throw new InvalidSettingException(
                    where,
                    "maxWait, key and algorithm belong to a limit; add one, or set them on the policy under"
                            + " ratelimit.policies. Only a key that starts with # can replace a policy's");
        }
        if (!named && !inline && !hasCost(annotation)) {
            throw new InvalidSettingException(
                    where, "it has nothing to enforce; give it a policy, a cost, or a limit such as limit = \"5/min\"");
        }
    }

    private KeyedPolicy inline(RateLimited annotation, @Nullable String name, Key defaultKey, String where) {
        String keyText = resolve(annotation.key(), where);
        Key key = keyText.isEmpty()
                ? defaultKey
                : isExpression(keyText)
                        ? defaultKey.replacedBy(keyText)
                        : InvalidSettingException.reading(where, () -> Key.parse(keyText));
        String limits = resolve(String.join(",", annotation.limit()), where);
        String waitText = resolve(annotation.maxWait(), where);
        Duration maxWait =
                waitText.isEmpty() ? null : InvalidSettingException.reading(where, () -> Durations.parse(waitText));
        try {
            return policies.addInline(
                    name,
                    key,
                    policy -> {
                        policy.limit(limits).algorithm(annotation.algorithm());
                        return maxWait == null ? policy : policy.maxWait(maxWait);
                    },
                    where);
        } catch (InvalidPolicyException e) {
            throw new InvalidSettingException(where, e.problem());
        }
    }

    private @Nullable Cost cost(List<RateLimited> level, String where) {
        List<Cost> costs = level.stream()
                .filter(Annotations::hasCost)
                .map(annotation -> cost(annotation, where))
                .distinct()
                .toList();
        if (costs.size() > 1) {
            throw new InvalidSettingException(
                    where,
                    "it gives several costs, but an endpoint has one; keep one, and put count: requests on the policies that should ignore it");
        }
        return costs.isEmpty() ? null : costs.get(0);
    }

    private Cost cost(RateLimited annotation, String where) {
        if (!annotation.costExpression().isEmpty()) {
            if (annotation.cost() != RateLimited.INHERITED_COST
                    || !annotation.costResolver().isEmpty()) {
                throw new InvalidSettingException(where, "it has a costExpression beside another cost; keep one");
            }
            return new Cost(1, null, resolve(annotation.costExpression(), where), where);
        }
        if (annotation.costResolver().isEmpty()) {
            if (annotation.cost() < 0) {
                throw new InvalidSettingException(
                        where, "the cost " + annotation.cost() + " is negative; write 0 or more");
            }
            return Cost.fixed(annotation.cost(), where);
        }
        if (annotation.cost() != RateLimited.INHERITED_COST) {
            throw new InvalidSettingException(where, "it has both a cost and a costResolver; keep one");
        }
        String name = resolve(annotation.costResolver(), where);
        resolvers.requireCostResolver(name, where);
        return new Cost(1, name, null, where);
    }

    private static boolean hasCost(RateLimited annotation) {
        return annotation.cost() != RateLimited.INHERITED_COST
                || !annotation.costResolver().isEmpty()
                || !annotation.costExpression().isEmpty();
    }

    private String resolve(String text, String where) {
        return InvalidSettingException.reading(
                        where, () -> context.getEnvironment().resolveRequiredPlaceholders(text))
                .strip();
    }
}

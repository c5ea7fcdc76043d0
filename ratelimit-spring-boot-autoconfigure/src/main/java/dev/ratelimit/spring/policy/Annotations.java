package dev.ratelimit.spring.policy;

import dev.ratelimit.Algorithm;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.text.Names;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Compiles each method's {@link RateLimited} annotations, once. */
public final class Annotations {
    private record Target(Class<?> type, Method method) {}

    private final Map<Target, MethodLimits> compiled = new ConcurrentHashMap<>();
    private final KeyedPolicies policies;
    private final Resolvers resolvers;
    private final Environment environment;

    public Annotations(KeyedPolicies policies, Resolvers resolvers, Environment environment) {
        this.policies = policies;
        this.resolvers = resolvers;
        this.environment = environment;
    }

    public static String describe(Class<?> type, Method method) {
        return "@RateLimited on " + type.getName() + "." + method.getName() + "()";
    }

    /** {@code route} names the method's own policies, if this is the first time that it is seen. */
    public MethodLimits of(Class<?> type, Method method, Supplier<String> route) {
        Target target = new Target(type, method);
        MethodLimits known = compiled.get(target);
        return known != null ? known : compiled.computeIfAbsent(target, absent -> compile(type, method, route.get()));
    }

    /** Stops start-up for a fault on a method that {@link #of} will see only when it is called. */
    public void check(Class<?> type, Method method) {
        if (!compiled.containsKey(new Target(type, method))) {
            compile(type, method, null);
        }
    }

    private synchronized MethodLimits compile(Class<?> beanType, Method method, @Nullable String route) {
        // An inherited method is annotated where it is declared, but its class may add an interface that is too.
        List<AnnotatedElement> places = new ArrayList<>(List.of(method));
        for (Class<?> type : ClassUtils.getAllInterfacesForClassAsSet(beanType)) {
            Method declared = ClassUtils.getMethodIfAvailable(type, method.getName(), method.getParameterTypes());
            if (declared != null && !type.isAssignableFrom(method.getDeclaringClass())) {
                places.add(declared);
            }
        }
        if (places.stream().noneMatch(place -> annotationsOn(place).isPresent(RateLimited.Exempt.class))) {
            places.add(beanType);
        }
        String where = describe(beanType, method);
        Set<KeyedPolicy> met = new LinkedHashSet<>();
        Cost cost = null;
        for (AnnotatedElement place : places) {
            boolean limitsOverridden = false;
            for (List<RateLimited> level : nearestFirst(place)) {
                for (RateLimited annotation : level) {
                    check(annotation, where);
                    if (!annotation.policy().isEmpty()) {
                        met.add(policies.named(resolve(annotation.policy(), where), where));
                    } else if (annotation.limit().length > 0 && !limitsOverridden) {
                        met.add(inline(annotation, route, where));
                    }
                }
                limitsOverridden |= level.stream().anyMatch(annotation -> annotation.limit().length > 0);
                cost = cost == null ? cost(level, where) : cost;
            }
        }
        return met.isEmpty() && cost == null
                ? MethodLimits.NONE
                : new MethodLimits(List.copyOf(met), cost == null ? Cost.DEFAULT : cost);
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

    private static void check(RateLimited annotation, String where) {
        boolean named = !annotation.policy().isEmpty();
        boolean inline = annotation.limit().length > 0;
        if (named && inline) {
            throw new InvalidSettingException(
                    where,
                    "it has both the policy " + Names.quote(annotation.policy())
                            + " and a limit; keep one, or write two annotations");
        }
        if (!inline && (!annotation.key().isEmpty() || annotation.algorithm() != Algorithm.TOKEN_BUCKET)) {
            throw new InvalidSettingException(
                    where,
                    "key and algorithm belong to a limit; add one, or set them on the policy under ratelimit.policies");
        }
        if (!named && !inline && !hasCost(annotation)) {
            throw new InvalidSettingException(
                    where, "it has nothing to enforce; give it a policy, a cost, or a limit such as limit = \"5/min\"");
        }
    }

    private KeyedPolicy inline(RateLimited annotation, @Nullable String route, String where) {
        String keyText = resolve(annotation.key(), where);
        Key key = keyText.isEmpty() ? Key.USER : InvalidSettingException.reading(where, () -> Key.parse(keyText));
        String limits = resolve(String.join(",", annotation.limit()), where);
        try {
            return policies.addInline(
                    route, key, policy -> policy.limit(limits).algorithm(annotation.algorithm()), where);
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
        if (annotation.costResolver().isEmpty()) {
            if (annotation.cost() < 0) {
                throw new InvalidSettingException(
                        where, "the cost " + annotation.cost() + " is negative; write 0 or more");
            }
            return new Cost(annotation.cost(), null, where);
        }
        if (annotation.cost() != RateLimited.INHERITED_COST) {
            throw new InvalidSettingException(where, "it has both a cost and a costResolver; keep one");
        }
        String name = resolve(annotation.costResolver(), where);
        resolvers.requireCostResolver(name, where);
        return new Cost(1, name, where);
    }

    private static boolean hasCost(RateLimited annotation) {
        return annotation.cost() != RateLimited.INHERITED_COST
                || !annotation.costResolver().isEmpty();
    }

    private String resolve(String text, String where) {
        return InvalidSettingException.reading(where, () -> environment.resolveRequiredPlaceholders(text))
                .strip();
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.Count;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.ListableBeanFactory;

/** A policy as the gate applies it, with its key's beans looked up. Compared by identity. */
final class WebPolicy {
    private final Policy policy;
    private final Key key;
    private final List<PathRule> paths;
    private final Map<String, CallerResolver> resolvers = new HashMap<>();
    private final List<String> parameters;
    private final boolean needsAuthentication;

    WebPolicy(Policy policy, Key key, List<PathRule> paths, String where, ListableBeanFactory beans) {
        this.policy = policy;
        this.key = key;
        this.paths = paths;
        key.names(Key.Kind.BEAN).forEach(name -> resolvers.put(name, bean(beans, name, CallerResolver.class, where)));
        parameters = key.names(Key.Kind.PARAM);
        needsAuthentication = key.has(Key.Kind.USER)
                || resolvers.values().stream().anyMatch(resolver -> !resolver.beforeAuthentication());
    }

    static <T> T bean(ListableBeanFactory beans, String name, Class<T> type, String where) {
        if (beans.containsBean(name) && beans.isTypeMatch(name, type)) {
            return beans.getBean(name, type);
        }
        String[] known = beans.getBeanNamesForType(type);
        throw new InvalidSettingException(
                where,
                "there is no " + type.getSimpleName() + " bean named " + Names.quote(name) + "; declare one"
                        + (known.length == 0 ? "" : ", or use one of " + List.of(known)));
    }

    Policy policy() {
        return policy;
    }

    String name() {
        return policy.name();
    }

    Key key() {
        return key;
    }

    List<PathRule> paths() {
        return paths;
    }

    CallerResolver resolver(String bean) {
        return Objects.requireNonNull(resolvers.get(bean));
    }

    /** The request parameters that its key reads. */
    List<String> parameters() {
        return parameters;
    }

    boolean needsAuthentication() {
        return needsAuthentication;
    }

    boolean countsCost() {
        return policy.count() == Count.COST;
    }

    boolean countsEndings() {
        return policy.count() == Count.FAILURES || policy.count() == Count.SUCCESSES;
    }
}

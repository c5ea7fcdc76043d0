package dev.ratelimit.spring.policy;

import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Every policy that requests and calls can meet, by name. */
public final class KeyedPolicies {
    private final Map<String, KeyedPolicy> byId = new ConcurrentHashMap<>();
    private final Set<KeyedPolicy> keyless = ConcurrentHashMap.newKeySet();
    private final Set<KeyedPolicy> keyedByExpression = ConcurrentHashMap.newKeySet();
    private final DefinedPolicies defined;
    private final PolicySettings settings;
    private final Resolvers resolvers;

    /** The policies that wait for {@link #commit}, or null if they go to the limiter as they are defined. */
    private @Nullable List<Policy> draft;

    /** A draft leaves the limiter as it is, so that a fault which is found later changes nothing. */
    KeyedPolicies(DefinedPolicies defined, PolicySettings settings, Resolvers resolvers, boolean isDraft) {
        this.defined = defined;
        this.draft = isDraft ? new ArrayList<>() : null;
        this.settings = settings;
        this.resolvers = resolvers;
        for (PolicySettings.Configured given : settings.configured()) {
            // An application's own limiter may lack the configured policy, or have its own under that name.
            Policy own = defined.applicationsOwn(given.policy().name());
            KeyedPolicy added = add(
                    own == null ? define(given.policy()) : own, given.key(), given.refundOn(), given.property("key"));
            if (given.paths().isEmpty()
                    && given.urls().isEmpty()
                    && given.key().parts().equals(Key.USER.parts())) {
                keyless.add(added);
            }
        }
    }

    /** Puts a draft's policies in place of all that were defined before. */
    synchronized void commit() {
        defined.replaceAll(Objects.requireNonNull(draft));
        draft = null;
    }

    /**
     * A policy of one handler's own. Those that would have the same name are numbered. Without a route it is only
     * checked.
     */
    KeyedPolicy addInline(@Nullable String route, Key key, UnaryOperator<Policy.Builder> limits, String where) {
        String name = route == null ? where : route;
        for (int n = 2; byId.containsKey(name); n++) {
            name = route + " #" + n;
        }
        Policy policy = limits.apply(key.applyTo(Policy.named(name), settings.addressIds()))
                .mode(settings.mode())
                .build();
        if (route == null) {
            return withKey(policy, key, Statuses.NONE, where);
        }
        return add(define(policy), key, Statuses.NONE, where);
    }

    public KeyedPolicy named(String name, String where) {
        KeyedPolicy policy = require(name, where);
        keyless.remove(policy);
        return policy;
    }

    /** The policy, with an expression over a method's arguments in place of its key. */
    KeyedPolicy keyedBy(String expression, String name, String where) {
        KeyedPolicy named = require(name, where);
        if (named.policy().isGlobal()) {
            throw new InvalidSettingException(
                    where,
                    "the policy " + Names.quote(name) + " is global, so the key " + Names.quote(expression)
                            + " would be ignored; remove one of the two keys");
        }
        keyedByExpression.add(named);
        return new KeyedPolicy(
                named.policy(), named.key().replacedBy(expression), true, named.refundOn(), named.refreshable());
    }

    private KeyedPolicy require(String name, String where) {
        KeyedPolicy known = find(name);
        if (known != null) {
            return known;
        }
        Policy policy = defined.applicationsOwn(name);
        if (policy == null) {
            List<String> names = settings.configured().stream()
                    .map(given -> given.policy().name())
                    .toList();
            throw new InvalidSettingException(
                    where,
                    "there is no policy " + Names.quote(name) + "; define it under ratelimit.policies, "
                            + (names.isEmpty() ? "" : "name one of " + names + ", ")
                            + "or write limit = \"5/min\" for a limit of the method's own");
        }
        KeyedPolicy added = add(policy, policy.isGlobal() ? Key.GLOBAL : Key.USER, Statuses.NONE, where);
        keyless.add(added);
        return added;
    }

    public @Nullable KeyedPolicy find(String name) {
        return byId.get(Names.canonical(name));
    }

    /** Whether its key is {@code user}, as by default, and no path or annotation applies that key. */
    public boolean isKeyless(KeyedPolicy policy) {
        return keyless.contains(policy);
    }

    /** Whether its callers come from expressions alone, whose text is folded since it names an account. */
    public boolean foldsNames(KeyedPolicy policy) {
        return policy.policy().count().countsFailures() && keyedByExpression.contains(policy) && isKeyless(policy);
    }

    private KeyedPolicy add(Policy policy, Key key, Statuses refundOn, String where) {
        KeyedPolicy added = withKey(policy, key, refundOn, where);
        byId.put(policy.id(), added);
        return added;
    }

    private KeyedPolicy withKey(Policy policy, Key key, Statuses refundOn, String where) {
        if (key.has(Key.Kind.IP) && resolvers.hasRequests()) {
            settings.requireAddresses().accept(where + " limits by ip");
        }
        key.names(Key.Kind.HEADER).forEach(header -> settings.requireSecretFor(header, where));
        if (key.readsClaims() && resolvers.hasRequests()) {
            Claims.requireSupport(where);
        }
        boolean needsAuthentication = key.has(Key.Kind.USER) || key.has(Key.Kind.ARGUMENT) || key.readsClaims();
        for (String name : key.names(Key.Kind.BEAN)) {
            needsAuthentication |= resolvers.requireCallerResolver(name, where);
        }
        return new KeyedPolicy(
                policy, key, needsAuthentication, refundOn, defined.applicationsOwn(policy.name()) == null);
    }

    private synchronized Policy define(Policy policy) {
        if (draft == null) {
            defined.put(policy);
        } else {
            draft.add(policy);
        }
        return policy;
    }
}

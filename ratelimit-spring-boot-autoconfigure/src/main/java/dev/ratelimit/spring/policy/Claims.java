package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.security.Principal;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.core.ClaimAccessor;
import org.springframework.security.oauth2.core.OAuth2AuthenticatedPrincipal;
import org.springframework.util.ClassUtils;

/**
 * Reads {@code claim:} keys and plans from the signed-in user's token. Spring Security's OAuth2 support is optional.
 */
public final class Claims {
    private static final boolean OAUTH2_PRESENT = ClassUtils.isPresent(
            "org.springframework.security.oauth2.core.ClaimAccessor", Claims.class.getClassLoader());
    private static final Log LOG = LogFactory.getLog(Claims.class);
    private static final Set<String> LOGGED_CLAIMS = ConcurrentHashMap.newKeySet();

    private Claims() {}

    /**
     * The caller that the claim names, on the plan of the user's roles. For a {@code plan-from}, its id is the plan.
     */
    public static @Nullable Caller callerOf(
            @Nullable Principal user, Key.Part part, KeyedPolicy keyed, Predicate<String> hasRole) {
        if (user == null) {
            return null;
        }
        Object value = find(OAuth2.claimsOf(user), part.name());
        if (keyed.key().isPlanFrom(part)) {
            return Key.named(
                    value instanceof Collection<?> plans ? firstPlan(plans, keyed.policy()) : text(value), null);
        }
        Caller caller = Key.named(
                text(
                        value instanceof Collection<?> list && list.size() == 1
                                ? list.iterator().next()
                                : value),
                Users.planOf(user, keyed.policy(), hasRole));
        if (caller == null && LOGGED_CLAIMS.add(part.name())) {
            LOG.warn("A signed-in user has no single value for the claim " + Names.quote(part.name())
                    + ", so the policy " + Names.quote(keyed.name()) + " limits it by address. This is logged once.");
        }
        return caller;
    }

    /** Stops start-up where no user could have claims. */
    static void requireSupport(String where) {
        if (!OAUTH2_PRESENT) {
            throw new InvalidSettingException(
                    where,
                    "it reads a claim, but Spring Security's OAuth2 support is missing; add Boot's starter for an"
                            + " OAuth2 resource server or client");
        }
    }

    /** A dot leads into a nested claim, but may also be part of a name, as in {@code https://example.com/tenant}. */
    private static @Nullable Object find(Map<?, ?> claims, String name) {
        Object found = claims.get(name);
        for (int dot = name.indexOf('.'); found == null && dot >= 0; dot = name.indexOf('.', dot + 1)) {
            if (claims.get(name.substring(0, dot)) instanceof Map<?, ?> nested) {
                found = find(nested, name.substring(dot + 1));
            }
        }
        return found;
    }

    private static @Nullable String text(@Nullable Object value) {
        return value == null || value instanceof Map || value instanceof Collection ? null : value.toString();
    }

    private static @Nullable String firstPlan(Collection<?> claimed, Policy policy) {
        Set<String> names = claimed.stream()
                .map(plan -> Names.canonical(String.valueOf(plan)))
                .collect(Collectors.toSet());
        return policy.plans().keySet().stream()
                .filter(plan -> names.contains(Names.canonical(plan)))
                .findFirst()
                .orElse(null);
    }

    /** Apart, so that it is loaded only where the OAuth2 types are. */
    private static final class OAuth2 {
        /** An application that converts a JWT to a principal of its own keeps the token as the credentials. */
        static Map<String, ?> claimsOf(Principal user) {
            if (!(user instanceof Authentication authentication)) {
                return Map.of();
            }
            Map<String, ?> claims = claimsIn(authentication.getPrincipal());
            return claims.isEmpty() ? claimsIn(authentication.getCredentials()) : claims;
        }

        private static Map<String, ?> claimsIn(@Nullable Object holder) {
            if (holder instanceof OAuth2AuthenticatedPrincipal principal) {
                return principal.getAttributes();
            }
            return holder instanceof ClaimAccessor token ? token.getClaims() : Map.of();
        }
    }
}

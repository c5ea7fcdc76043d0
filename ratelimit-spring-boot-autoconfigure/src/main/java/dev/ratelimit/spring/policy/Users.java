package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.security.Principal;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** Who is signed in, and on which plan. Spring Security is optional. */
public final class Users {
    private static final boolean SECURITY_PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", Users.class.getClassLoader());

    private Users() {}

    /** The user that Spring Security holds for this thread. */
    public static @Nullable Principal onThisThread() {
        return SECURITY_PRESENT ? Security.current() : null;
    }

    /** The user in a {@code SecurityContext}, if it is one and has a user. */
    public static @Nullable Principal in(Supplier<@Nullable Object> securityContext) {
        return SECURITY_PRESENT ? Security.signedIn(securityContext.get()) : null;
    }

    /** The user as a caller, on the first of the policy's plans that names one of its roles. */
    public static @Nullable Caller callerOf(@Nullable Principal user, Policy policy, Predicate<String> hasRole) {
        if (user == null) {
            return null;
        }
        for (String plan : policy.plans().keySet()) {
            if (!Names.canonical(plan).equals(Caller.ANONYMOUS)
                    && ((SECURITY_PRESENT && Security.hasRole(user, plan))
                            || hasRole.test(plan)
                            || hasRole.test(plan.toUpperCase(Locale.ROOT).replace('-', '_')))) {
                return Key.named(user.getName(), plan);
            }
        }
        return Key.named(user.getName(), null);
    }

    /** Apart, so that it is loaded only where Spring Security is. */
    private static final class Security {
        private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal current() {
            return signedIn(SecurityContextHolder.getContext());
        }

        static boolean hasRole(Principal user, String plan) {
            if (user instanceof Authentication authentication) {
                String wanted = Names.canonical(plan);
                for (GrantedAuthority granted : authentication.getAuthorities()) {
                    String role = Objects.requireNonNullElse(granted.getAuthority(), "");
                    if (Names.canonical(role.startsWith("ROLE_") ? role.substring(5) : role)
                            .equals(wanted)) {
                        return true;
                    }
                }
            }
            return false;
        }

        static @Nullable Principal signedIn(@Nullable Object context) {
            Authentication authentication =
                    context instanceof SecurityContext security ? security.getAuthentication() : null;
            return TRUST.isAuthenticated(authentication) ? authentication : null;
        }
    }
}

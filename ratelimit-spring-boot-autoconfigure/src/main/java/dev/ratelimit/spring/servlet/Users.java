package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.util.WebUtils;

/** Who is signed in, according to Spring Security or else to the servlet API. */
final class Users {
    private static final boolean SECURITY_PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", Users.class.getClassLoader());

    private Users() {}

    static @Nullable Principal current(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        return principal == null && SECURITY_PRESENT ? Security.current() : principal;
    }

    /** The user as far as it is known before the authentication filters: from the server, or from the session. */
    static @Nullable Principal remembered(HttpServletRequest request) {
        Principal principal = request.getUserPrincipal();
        return principal == null && SECURITY_PRESENT ? Security.inSession(request) : principal;
    }

    /** The first of the policy's plans that names one of the user's roles. */
    static @Nullable String planOf(Principal user, Policy policy, HttpServletRequest request) {
        for (String plan : policy.plans().keySet()) {
            if (!Names.canonical(plan).equals(Caller.ANONYMOUS)
                    && ((SECURITY_PRESENT && Security.hasRole(user, plan))
                            || request.isUserInRole(plan)
                            || request.isUserInRole(
                                    plan.toUpperCase(Locale.ROOT).replace('-', '_')))) {
                return plan;
            }
        }
        return null;
    }

    /** Apart, so that it is loaded only where Spring Security is. */
    private static final class Security {
        private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal current() {
            return signedIn(SecurityContextHolder.getContext());
        }

        static @Nullable Principal inSession(HttpServletRequest request) {
            return WebUtils.getSessionAttribute(request, "SPRING_SECURITY_CONTEXT") instanceof SecurityContext context
                    ? signedIn(context)
                    : null;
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

        private static @Nullable Principal signedIn(SecurityContext context) {
            Authentication authentication = context.getAuthentication();
            return TRUST.isAuthenticated(authentication) ? authentication : null;
        }
    }
}

package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Ending;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.security.Principal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationCredentialsNotFoundException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.authentication.InsufficientAuthenticationException;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.GrantedAuthority;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/** Who is signed in, and on which plan. Spring Security is optional. */
public final class Users {
    private static final boolean SECURITY_PRESENT = ClassUtils.isPresent(
            "org.springframework.security.core.context.SecurityContextHolder", Users.class.getClassLoader());

    private static final Log LOG = LogFactory.getLog(Users.class);
    private static final Set<String> LOGGED_TYPES = ConcurrentHashMap.newKeySet();

    /**
     * What makes a {@code toString} unfit as a name: a hash code (an e-mail address goes on with a dot) or a time,
     * which change between requests, or a field with a secret, which the endpoint would show.
     */
    private static final Pattern UNFIT = Pattern.compile("@\\p{XDigit}{1,8}(?![\\w.-])|[T ]\\d\\d:\\d\\d:\\d\\d"
            + "|(?i:password|secret|token|credential|api_?key)(?i:s|_?hash)?=(?!'?(?:null|\\*|\\[PROTECTED))");

    private static final int MAX_CAUSES = 20;

    private Users() {}

    /** The user that Spring Security holds for this thread. */
    public static @Nullable Principal onThisThread() {
        return SECURITY_PRESENT ? Security.current() : null;
    }

    /** The user in a {@code SecurityContext}, if it is one and has a user. */
    public static @Nullable Principal in(Supplier<@Nullable Object> securityContext) {
        return SECURITY_PRESENT ? Security.signedIn(securityContext.get()) : null;
    }

    /** On WebFlux, Spring Security's anonymous user is a principal too. */
    public static boolean isSignedIn(@Nullable Principal user) {
        return user != null && !(SECURITY_PRESENT && Security.isAnonymous(user));
    }

    /** The user as a caller, on the first of the policy's plans that names one of its roles. */
    public static @Nullable Caller callerOf(@Nullable Principal user, Policy policy, Predicate<String> hasRole) {
        String name = user == null ? null : nameOf(user);
        return user == null || name == null ? null : Key.named(name, planOf(user, policy, hasRole));
    }

    static @Nullable String planOf(Principal user, Policy policy, Predicate<String> hasRole) {
        for (String plan : policy.plans().keySet()) {
            if (!Names.canonical(plan).equals(Caller.ANONYMOUS)
                    && ((SECURITY_PRESENT && Security.hasRole(user, plan))
                            || hasRole.test(plan)
                            || hasRole.test(plan.toUpperCase(Locale.ROOT).replace('-', '_')))) {
                return plan;
            }
        }
        return null;
    }

    /**
     * {@code FAILURE} for bad credentials, {@code ERROR} if they could not be checked, and null for other exceptions.
     */
    static @Nullable Ending endingOf(Throwable thrown) {
        List<Ending> endings = causes(thrown)
                .flatMap(cause -> Stream.ofNullable(SECURITY_PRESENT ? Security.endingOf(cause) : null))
                .toList();
        return endings.contains(Ending.FAILURE) ? Ending.FAILURE : endings.isEmpty() ? null : Ending.ERROR;
    }

    public static boolean isAccessDenied(Throwable thrown) {
        return SECURITY_PRESENT && Security.isAccessDenied(thrown);
    }

    /** The exception and its causes. */
    public static Stream<Throwable> causes(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
    }

    /**
     * Spring Security names a principal that has no name by {@code toString}, as in {@code Account@5c55ecda}. That
     * would be a new caller on each request, so such a user has no name here, and is limited by address.
     */
    private static @Nullable String nameOf(Principal user) {
        String name = user.getName();
        Object principal = SECURITY_PRESENT ? Security.principalOf(user) : user;
        if (name == null
                || principal instanceof CharSequence
                || (name.indexOf('@') < 0 && name.indexOf('=') < 0)
                || !UNFIT.matcher(name).find()
                || !name.equals(principal.toString())
                || (principal instanceof Principal
                        && !name.contains(principal.getClass().getSimpleName()))) {
            return name;
        }
        if (LOGGED_TYPES.add(principal.getClass().getName())) {
            LOG.error(
                    "A principal of " + principal.getClass() + " has no name of its own, so the key user limits it by"
                            + " address. Let it implement Principal or UserDetails with a stable name, or use key: bean:<name>.");
        }
        return null;
    }

    /** Apart, so that it is loaded only where Spring Security is. */
    private static final class Security {
        private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

        static @Nullable Principal current() {
            return signedIn(SecurityContextHolder.getContext());
        }

        static Object principalOf(Principal user) {
            return user instanceof Authentication authentication
                    ? Objects.requireNonNullElse(authentication.getPrincipal(), user)
                    : user;
        }

        static boolean isAnonymous(Principal user) {
            return user instanceof Authentication authentication && !TRUST.isAuthenticated(authentication);
        }

        static boolean isAccessDenied(Throwable thrown) {
            return thrown instanceof AccessDeniedException;
        }

        static @Nullable Ending endingOf(Throwable thrown) {
            if (thrown instanceof AuthenticationServiceException) {
                return Ending.ERROR;
            }
            boolean noCredentials = thrown instanceof InsufficientAuthenticationException
                    || thrown instanceof AuthenticationCredentialsNotFoundException;
            return thrown instanceof AuthenticationException && !noCredentials ? Ending.FAILURE : null;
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

package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.policy.Users;
import java.security.Principal;
import java.util.Objects;
import java.util.function.Function;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.authentication.AuthenticationWebFilter;
import org.springframework.security.web.server.authentication.ServerAuthenticationFailureHandler;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the limiter asks of reactive Spring Security, which is optional. */
final class ReactiveSecurity {
    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.security.web.server.SecurityWebFilterChain", ReactiveSecurity.class.getClassLoader());

    private ReactiveSecurity() {}

    /** The signed-in user, as Spring Security or a filter of the application's has named it. */
    static Mono<Principal> user(ServerWebExchange exchange) {
        return PRESENT ? Present.user(exchange) : exchange.getPrincipal();
    }

    /**
     * The user who is known before authentication. Without a cookie, WebFlux would make a session only to look in it.
     */
    static Mono<Principal> userInSession(ServerWebExchange exchange) {
        return exchange.getRequest().getHeaders().getFirst(HttpHeaders.COOKIE) == null
                ? Mono.empty()
                : exchange.getSession()
                        .mapNotNull(session -> Users.in(() -> session.getAttribute("SPRING_SECURITY_CONTEXT")));
    }

    /** The filters of the chain that takes the exchange. */
    static Function<ServerWebExchange, Flux<WebFilter>> filters(ApplicationContext context) {
        return PRESENT ? Present.filters(context) : exchange -> Flux.empty();
    }

    /**
     * Tells each admission of a failed login whatever its status, since form login answers one with a redirect.
     * Reactive Spring Security publishes no events, so this listens in on each login filter's failure handler.
     */
    static void watchLogins(ApplicationContext context) {
        if (PRESENT) {
            Present.watchLogins(context);
        }
    }

    /** Apart, so that it is loaded only where Spring Security is. */
    private static final class Present {
        static Mono<Principal> user(ServerWebExchange exchange) {
            return exchange.getPrincipal()
                    .switchIfEmpty(
                            ReactiveSecurityContextHolder.getContext().mapNotNull(SecurityContext::getAuthentication))
                    .mapNotNull(user -> user instanceof Authentication authentication
                            ? Users.in(() -> new SecurityContextImpl(authentication))
                            : user);
        }

        static Function<ServerWebExchange, Flux<WebFilter>> filters(ApplicationContext context) {
            Flux<SecurityWebFilterChain> chains = chains(context);
            return exchange -> chains.filterWhen(chain -> chain.matches(exchange))
                    .next()
                    .flatMapMany(SecurityWebFilterChain::getWebFilters);
        }

        static void watchLogins(ApplicationContext context) {
            chains(context)
                    .concatMap(SecurityWebFilterChain::getWebFilters)
                    .ofType(AuthenticationWebFilter.class)
                    .doOnNext(Present::watch)
                    .then()
                    .toFuture()
                    .join();
        }

        private static void watch(AuthenticationWebFilter filter) {
            // The property has a setter, but no getter.
            ServerAuthenticationFailureHandler handler = (ServerAuthenticationFailureHandler) Objects.requireNonNull(
                    new DirectFieldAccessor(filter).getPropertyValue("authenticationFailureHandler"));
            filter.setAuthenticationFailureHandler((failed, exception) -> {
                LimitedExchange limited = LimitedExchange.of(failed.getExchange());
                if (limited != null) {
                    limited.admission().threw(exception);
                }
                return handler.onAuthenticationFailure(failed, exception);
            });
        }

        private static Flux<SecurityWebFilterChain> chains(ApplicationContext context) {
            return Flux.fromIterable(context.getBeanProvider(SecurityWebFilterChain.class)
                    .orderedStream()
                    .toList());
        }
    }
}

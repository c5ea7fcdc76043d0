package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.RateLimitContext;
import org.springframework.context.ApplicationListener;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Counts a failed login as a failure whatever its status, since form login answers one with a redirect. */
final class AuthenticationFailures implements ApplicationListener<AbstractAuthenticationFailureEvent> {
    @Override
    public void onApplicationEvent(AbstractAuthenticationFailureEvent event) {
        if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes) {
            RateLimitContext.of(attributes.getRequest()).failed();
        }
    }

    /** The request is known only on its own thread. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }
}

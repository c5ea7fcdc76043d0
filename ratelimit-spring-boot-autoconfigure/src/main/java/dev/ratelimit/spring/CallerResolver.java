package dev.ratelimit.spring;

import dev.ratelimit.Caller;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/**
 * Names the caller for policies with the key {@code bean:<name>}: the place to verify an API key and look up its plan.
 * It is asked at most once for a request. If it throws, the request is charged as an unknown caller's, and the
 * exception then goes to the application's {@code @ControllerAdvice}.
 */
@FunctionalInterface
public interface CallerResolver {
    /** Returns null for an unknown caller, who is then limited by address, on the plan {@code anonymous}. */
    @Nullable
    Caller resolve(HttpServletRequest request);

    /** Whether to ask before Spring Security, so that the policy also sees the requests that Security answers. */
    default boolean beforeAuthentication() {
        return false;
    }
}

package dev.ratelimit.spring;

import jakarta.servlet.http.HttpServletRequest;

/**
 * Prices a request, for {@link RateLimited#costResolver}. It is asked once, with the first policy that counts cost,
 * which may be before authentication. It may read the body, and the handler still gets all of it.
 * If it throws, the request costs 1, and the exception then goes to the application's {@code @ControllerAdvice}.
 */
@FunctionalInterface
public interface CostResolver {
    /** The tokens to take. Zero is free. A negative cost counts as 1, so that no input earns tokens. */
    long resolve(HttpServletRequest request);
}

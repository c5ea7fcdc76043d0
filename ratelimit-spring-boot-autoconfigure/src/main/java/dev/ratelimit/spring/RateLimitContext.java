package dev.ratelimit.spring;

import dev.ratelimit.Decision;
import jakarta.servlet.ServletRequest;
import org.springframework.web.server.ServerWebExchange;

/**
 * Reads one request's decision, and corrects its cost or outcome. A handler gets it as a parameter. Any thread may use
 * it, and {@code settle} also works after the response has ended.
 */
public interface RateLimitContext {
    /** The request attribute that holds the {@link Decision}, once the request has matched a policy. */
    String DECISION_ATTRIBUTE = "dev.ratelimit.Decision";

    /** The request attribute that holds the context. */
    String ATTRIBUTE = "dev.ratelimit.spring.RateLimitContext";

    /** The request's context, for code that is no handler. Where limiting is off, it is one that does nothing. */
    static RateLimitContext of(ServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof RateLimitContext context ? context : InertContext.INSTANCE;
    }

    /** As {@link #of}, on WebFlux. As an overload, it would need the servlet API to compile. */
    static RateLimitContext from(ServerWebExchange exchange) {
        return exchange.getAttributes().get(ATTRIBUTE) instanceof RateLimitContext context
                ? context
                : InertContext.INSTANCE;
    }

    /** The decision on all policies that have been checked for the request. */
    Decision decision();

    /** Counts the request as a failure whatever its status. Call it before the response ends. */
    void failed();

    /**
     * Replaces the cost that was charged with the real one, on every policy that counts cost. The difference is
     * refunded, or owed and so delays later requests.
     */
    void settle(long cost);

    /** As {@link #settle(long)}, on one policy. */
    void settle(String policy, long cost);
}

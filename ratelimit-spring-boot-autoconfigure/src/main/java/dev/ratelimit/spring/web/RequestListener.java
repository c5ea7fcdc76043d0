package dev.ratelimit.spring.web;

import dev.ratelimit.Decision;
import org.jspecify.annotations.Nullable;

/** Beans of this type are told of each HTTP request that matched a policy, once, before its response is sent. */
@FunctionalInterface
public interface RequestListener {
    /**
     * It must not block, and what it throws changes nothing.
     *
     * @param route such as {@code GET /v1/items/{id}}: a handler's pattern or else a policy's, never the URL
     */
    void decided(@Nullable String route, Decision decision);
}

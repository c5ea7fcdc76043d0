package dev.ratelimit.spring.http;

import java.security.Principal;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.pattern.PathPattern;

/**
 * Remembers who has got past the application's filters on which route. A leaky bucket's turn cannot be handed back, so
 * it is best taken after them, once no other policy can refuse the request. But a request that Spring Security answers
 * never gets there, and any number of guesses could run at once. So the turn is put off only for a request like one
 * that has passed before. One that is forgotten only takes its turn earlier.
 */
final class PassedRequests {
    private static final int SLOTS = 4096;

    private final AtomicIntegerArray hashes = new AtomicIntegerArray(SLOTS);

    /**
     * Never 0. A session counts by its user, since a load balancer's cookie may change with each response. A form may
     * be a login, which a filter answers though its path matches a catch-all handler.
     */
    static int hashOf(InboundRequest request, Route route, String address, String apiKeyHeader) {
        Principal user = request.user(false);
        PathPattern handler = route.forecast().pattern();
        int hash = Objects.hash(
                request.header(HttpHeaders.AUTHORIZATION),
                request.header(apiKeyHeader),
                user == null ? null : user.getName(),
                address,
                request.method(),
                handler == null || request.hasFormBody() ? request.uri() : handler);
        return hash | Integer.MIN_VALUE;
    }

    boolean contains(int hash) {
        return hashes.get(hash & (SLOTS - 1)) == hash;
    }

    void add(int hash) {
        hashes.set(hash & (SLOTS - 1), hash);
    }

    void remove(int hash) {
        hashes.compareAndSet(hash & (SLOTS - 1), hash, 0);
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.policy.RequestListener;
import io.micrometer.common.KeyValue;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.util.pattern.PathPattern;

/** Tells the {@link RequestListener} beans and the request's observation what the gate decided. */
final class Observers {
    private static final Log LOG = LogFactory.getLog(Observers.class);

    private final List<RequestListener> listeners;
    private final AtomicBoolean listenerHasFailed = new AtomicBoolean();

    Observers(List<RequestListener> listeners) {
        this.listeners = listeners;
    }

    /** Only the first call after the request has met a policy has an effect. */
    void decided(Passage passage) {
        if (listeners.isEmpty() || !passage.claimReport()) {
            return;
        }
        String route = passage.routeName();
        for (RequestListener listener : listeners) {
            try {
                listener.decided(route, passage.decision());
            } catch (RuntimeException e) {
                if (!listenerHasFailed.getAndSet(true)) {
                    LOG.warn("A request listener failed. Later failures are not logged.", e);
                }
            }
        }
    }

    void refused(Passage passage, HttpServletRequest request) {
        ServerHttpObservationFilter.findObservationContext(request).ifPresent(observation -> {
            PathPattern pattern = passage.route().pattern();
            if (observation.getPathPattern() == null && pattern != null) {
                observation.setPathPattern(pattern.getPatternString());
            }
            // As a low-cardinality key it would give one meter two sets of tags, which Prometheus refuses.
            String policy =
                    Objects.requireNonNull(passage.decision().budget()).policy().name();
            observation.addHighCardinalityKeyValue(KeyValue.of("ratelimit.policy", policy));
        });
        decided(passage);
    }
}

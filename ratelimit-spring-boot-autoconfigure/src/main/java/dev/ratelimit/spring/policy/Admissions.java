package dev.ratelimit.spring.policy;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.web.RequestListener;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** What the admissions of one application share: the limiter, the waiting rooms and the listeners. */
public final class Admissions {
    private static final Log LOG = LogFactory.getLog(Admissions.class);

    final RateLimiter limiter;
    final WaitingRoom waitingRoom;

    /** For requests that lack only held tokens. They are within their limits, so a queue for turns must not crowd them out. */
    final WaitingRoom holdsRoom;

    private final List<RequestListener> listeners;
    private final AtomicBoolean listenerHasFailed = new AtomicBoolean();

    public Admissions(RateLimiter limiter, int maxWaiting, int maxWaitingForHolds, List<RequestListener> listeners) {
        this.limiter = limiter;
        this.waitingRoom = new WaitingRoom(maxWaiting);
        this.holdsRoom = new WaitingRoom(maxWaitingForHolds);
        this.listeners = listeners;
    }

    void report(Supplier<@Nullable String> route, Decision decision) {
        for (int i = 0; i < listeners.size(); i++) {
            try {
                listeners.get(i).decided(route.get(), decision);
            } catch (RuntimeException e) {
                if (!listenerHasFailed.getAndSet(true)) {
                    LOG.warn("A request listener failed. Later failures are not logged.", e);
                }
            }
        }
    }
}

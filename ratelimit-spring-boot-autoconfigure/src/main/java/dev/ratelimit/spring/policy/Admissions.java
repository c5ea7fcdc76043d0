package dev.ratelimit.spring.policy;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.web.RequestListener;
import dev.ratelimit.store.Listeners;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the admissions of one application share: the limiter, the waiting rooms and the listeners. */
public final class Admissions {
    final RateLimiter limiter;
    final WaitingRoom waitingRoom;

    /**
     * For requests that lack only held tokens. They are within their limits, so a queue for turns must not crowd them
     * out.
     */
    final WaitingRoom holdsRoom;

    private final Listeners<RequestListener> listeners;

    public Admissions(RateLimiter limiter, int maxWaiting, int maxWaitingForHolds, List<RequestListener> listeners) {
        this.limiter = limiter;
        this.waitingRoom = new WaitingRoom(maxWaiting);
        this.holdsRoom = new WaitingRoom(maxWaitingForHolds);
        this.listeners = new Listeners<>("request", listeners);
    }

    void report(Supplier<@Nullable String> route, Decision decision) {
        listeners.tell(listener -> listener.decided(route.get(), decision));
    }
}

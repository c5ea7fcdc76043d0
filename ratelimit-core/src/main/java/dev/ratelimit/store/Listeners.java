package dev.ratelimit.store;

import dev.ratelimit.RateLimiter;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Some listeners of one kind. What one throws changes nothing, and only the first failure is a warning. */
public final class Listeners<L> {
    private static final System.Logger LOG = System.getLogger(RateLimiter.class.getName());

    private final String kind;
    private final List<L> listeners;
    private final AtomicBoolean hasFailed = new AtomicBoolean();

    public Listeners(String kind, List<L> listeners) {
        this.kind = kind;
        this.listeners = List.copyOf(listeners);
    }

    public boolean isEmpty() {
        return listeners.isEmpty();
    }

    public void tell(Consumer<L> news) {
        for (int i = 0; i < listeners.size(); i++) {
            try {
                news.accept(listeners.get(i));
            } catch (RuntimeException e) {
                LOG.log(hasFailed.getAndSet(true) ? Level.DEBUG : Level.WARNING, "The " + kind + " listener failed", e);
            }
        }
    }
}

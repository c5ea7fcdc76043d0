package dev.ratelimit.spring.actuate;

import dev.ratelimit.RateLimiter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** The meters that read the store's state when they are scraped. */
final class StoreMeters implements MeterBinder {
    private final RateLimiter limiter;

    StoreMeters(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("ratelimit.store.up", limiter, it -> it.storeStatus().up() ? 1 : 0)
                .description("1 while the store answers, and 0 during an outage")
                .register(registry);
        Gauge.builder(
                        "ratelimit.store.instances",
                        limiter,
                        it -> it.storeStatus().instances())
                .description("The instances last seen sharing the store")
                .register(registry);
        FunctionCounter.builder("ratelimit.store.outages", limiter, it ->
                        (double) it.storeStatus().outages())
                .description("The outages that have begun")
                .register(registry);
        FunctionCounter.builder("ratelimit.store.degraded.decisions", limiter, it ->
                        (double) it.storeStatus().degradedDecisions())
                .description("The decisions made without Redis")
                .register(registry);
    }
}

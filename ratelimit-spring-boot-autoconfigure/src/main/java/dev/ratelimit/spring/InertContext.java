package dev.ratelimit.spring;

import dev.ratelimit.Decision;

/** The context of a request that no limiter has seen. */
enum InertContext implements RateLimitContext {
    INSTANCE;

    @Override
    public Decision decision() {
        return Decision.unlimited();
    }

    @Override
    public void failed() {}

    @Override
    public void settle(long cost) {}

    @Override
    public void settle(String policy, long cost) {}
}

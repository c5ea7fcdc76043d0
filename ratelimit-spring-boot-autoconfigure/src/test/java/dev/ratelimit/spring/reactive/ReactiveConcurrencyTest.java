package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.ConcurrencyContract;
import dev.ratelimit.spring.testing.WebApp;

class ReactiveConcurrencyTest extends ConcurrencyContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive();
    }
}

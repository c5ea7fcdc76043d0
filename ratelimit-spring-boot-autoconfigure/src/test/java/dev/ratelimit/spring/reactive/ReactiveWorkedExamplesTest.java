package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.WorkedExamplesContract;
import dev.ratelimit.spring.testing.WebApp;

class ReactiveWorkedExamplesTest extends WorkedExamplesContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive();
    }
}

package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.RefreshContract;
import dev.ratelimit.spring.testing.WebApp;

class ReactiveRefreshTest extends RefreshContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive();
    }
}

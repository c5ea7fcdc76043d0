package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.contract.ArgumentsContract;
import dev.ratelimit.spring.testing.WebApp;

class ReactiveArgumentsTest extends ArgumentsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.reactive();
    }
}

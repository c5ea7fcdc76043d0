package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.contract.ArgumentsContract;
import dev.ratelimit.spring.testing.WebApp;

class ArgumentsTest extends ArgumentsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application;
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.contract.WorkedExamplesContract;
import dev.ratelimit.spring.testing.WebApp;

class WorkedExamplesTest extends WorkedExamplesContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application;
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.contract.RefreshContract;
import dev.ratelimit.spring.testing.WebApp;

class RefreshTest extends RefreshContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application;
    }
}

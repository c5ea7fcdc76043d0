package dev.ratelimit.spring.contract;

import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;

/**
 * What every web stack must do, tested over HTTP. A stack runs a contract by extending it, and adds the beans that need
 * its own types. Each contract's comment lists those.
 */
public abstract class HttpContract extends SharedAppTest {
    /** Puts the application on the stack, with the stack's own beans. */
    protected abstract WebApp.Builder onStack(WebApp.Builder application);
}

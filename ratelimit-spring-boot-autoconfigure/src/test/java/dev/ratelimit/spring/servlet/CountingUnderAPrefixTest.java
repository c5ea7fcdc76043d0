package dev.ratelimit.spring.servlet;

/** The same requests under a context path and a servlet path. */
class CountingUnderAPrefixTest extends CountingTest {
    @Override
    protected String settings() {
        return "server.servlet.context-path: /shop\nspring.mvc.servlet.path: /mvc\n";
    }

    @Override
    protected String prefix() {
        return "/shop/mvc";
    }

    @Override
    String contextPath() {
        return "/shop";
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.ResponseHeaders;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collection;

record ServletHeaders(HttpServletResponse response) implements ResponseHeaders {
    @Override
    public Collection<String> get(String name) {
        return response.getHeaders(name);
    }

    @Override
    public void set(String name, String value) {
        response.setHeader(name, value);
    }

    @Override
    public void add(String name, String value) {
        response.addHeader(name, value);
    }

    /** Servers before Servlet 6.1 may ignore this. */
    @Override
    public void remove(String name) {
        if (response.containsHeader(name)) {
            response.setHeader(name, null);
        }
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.ResponseHeaders;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Collection;
import org.springframework.web.util.WebUtils;

record ServletHeaders(HttpServletResponse response) implements ResponseHeaders {
    /** Goes beneath the wrapper that keeps the application from setting the limiter's headers. */
    static ServletHeaders of(HttpServletResponse response) {
        WatchedResponse watched = WebUtils.getNativeResponse(response, WatchedResponse.class);
        return new ServletHeaders(watched == null ? response : (HttpServletResponse) watched.getResponse());
    }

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

    @Override
    public void remove(String name) {
        if (response.containsHeader(name)) {
            response.setHeader(name, null);
            if (response.containsHeader(name)) {
                TomcatAccess.removeHeader(response, name);
            }
        }
    }
}

package dev.ratelimit.spring.http;

import java.util.Collection;

/** The headers of a response that has not been sent, on any web stack. */
public interface ResponseHeaders {
    Collection<String> get(String name);

    void set(String name, String value);

    void add(String name, String value);

    void remove(String name);
}

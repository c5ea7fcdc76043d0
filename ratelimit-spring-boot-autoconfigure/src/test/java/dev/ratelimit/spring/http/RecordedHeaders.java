package dev.ratelimit.spring.http;

import java.util.Collection;
import org.springframework.http.HttpHeaders;

final class RecordedHeaders implements ResponseHeaders {
    private final HttpHeaders headers = new HttpHeaders();

    @Override
    public Collection<String> get(String name) {
        return headers.getOrEmpty(name);
    }

    @Override
    public void set(String name, String value) {
        headers.set(name, value);
    }

    @Override
    public void add(String name, String value) {
        headers.add(name, value);
    }

    @Override
    public void remove(String name) {
        headers.remove(name);
    }
}

package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.ResponseHeaders;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;

/**
 * WebFlux's headers. In Spring 6 they are a map, whose {@code get} and {@code remove} take an Object, so a call that
 * was compiled against Spring 7 would not link there.
 */
record ReactiveHeaders(HttpHeaders headers) implements ResponseHeaders {
    @Override
    @SuppressWarnings("unchecked")
    public List<String> get(String name) {
        List<String> lines = headers instanceof Map<?, ?> map ? (List<String>) map.get(name) : headers.get(name);
        return lines == null ? List.of() : lines;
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
        if (headers instanceof Map<?, ?> map) {
            map.remove(name);
        } else {
            headers.remove(name);
        }
    }
}

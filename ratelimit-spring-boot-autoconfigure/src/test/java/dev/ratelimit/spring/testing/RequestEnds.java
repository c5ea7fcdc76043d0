package dev.ratelimit.spring.testing;

import jakarta.servlet.ServletRequestEvent;
import jakarta.servlet.ServletRequestListener;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;

/**
 * The limiter counts an outcome when the request ends, which can be after the client has the response. A test that went
 * on at once could read too early, or leave a charge to the next test. With this bean, {@link WebApp} waits for the
 * end.
 */
final class RequestEnds implements ServletRequestListener, HttpHandlerDecoratorFactory {
    static final String HEADER = "X-Test-Request";

    private final Map<String, CompletableFuture<Void>> byId = new ConcurrentHashMap<>();

    /** Ask once the response is there. A request that the server refused by itself never began. */
    CompletableFuture<Void> endOf(String id) {
        return byId.getOrDefault(id, CompletableFuture.completedFuture(null))
                .orTimeout(30, TimeUnit.SECONDS)
                .whenComplete((ended, late) -> byId.remove(id));
    }

    @Override
    public void requestInitialized(ServletRequestEvent event) {
        HttpServletRequest request = (HttpServletRequest) event.getServletRequest();
        request.setAttribute(HEADER, begin(request.getHeader(HEADER)));
    }

    @Override
    public void requestDestroyed(ServletRequestEvent event) {
        if (event.getServletRequest().getAttribute(HEADER) instanceof CompletableFuture<?> end) {
            end.complete(null);
        }
    }

    @Override
    public HttpHandler apply(HttpHandler handler) {
        return (request, response) -> {
            CompletableFuture<Void> end = begin(request.getHeaders().getFirst(HEADER));
            return handler.handle(request, response).doFinally(signal -> end.complete(null));
        };
    }

    private CompletableFuture<Void> begin(String id) {
        return Optional.ofNullable(id)
                .map(given -> byId.computeIfAbsent(given, absent -> new CompletableFuture<>()))
                .orElseGet(CompletableFuture::new);
    }
}

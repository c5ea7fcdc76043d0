package dev.ratelimit.spring.openapi;

import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.RouteInspector.Applied;
import io.swagger.v3.core.util.PathUtils;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.UriUtils;

/** Finds the policies on a document's operations, through the handlers that springdoc made them from. */
final class Operations {
    private record Handler(RequestMappingInfo info, HandlerMethod method, String pattern) {}

    private final RouteInspector inspector;
    private final MultiValueMap<String, Handler> byDocumentPath = new LinkedMultiValueMap<>();

    Operations(RouteInspector inspector, Stream<RequestMappingHandlerMapping> mappings) {
        this.inspector = inspector;
        mappings.flatMap(mapping -> mapping.getHandlerMethods().entrySet().stream())
                .sorted(Comparator.comparing(entry -> entry.getKey().toString()))
                .forEach(entry -> {
                    for (String pattern : entry.getKey().getPatternValues()) {
                        String path =
                                PathUtils.parsePath(pattern, new HashMap<>()).replace("{*", "{");
                        byDocumentPath.add(path, new Handler(entry.getKey(), entry.getValue(), pattern));
                    }
                });
    }

    void forEach(OpenAPI document, BiConsumer<Operation, List<Applied>> action) {
        if (document.getPaths() != null) {
            document.getPaths()
                    .forEach((path, item) -> item.readOperationsMap()
                            .forEach((method, operation) -> action.accept(operation, policiesOn(method.name(), path))));
        }
    }

    /** Handlers that differ only in parameters or media types are one operation, which gets the policies of all. */
    private List<Applied> policiesOn(String method, String path) {
        List<Handler> handlers = byDocumentPath.getOrDefault(path, List.of());
        List<Handler> naming = handlers.stream()
                .filter(handler ->
                        handler.info.getMethodsCondition().getMethods().contains(RequestMethod.resolve(method)))
                .toList();
        List<Handler> reached = !naming.isEmpty()
                ? naming
                : handlers.stream()
                        .filter(handler -> handler.info.getMethodsCondition().isEmpty())
                        .toList();
        if (reached.isEmpty()) {
            // A router function, a login form or an operation that the application wrote in by hand.
            return inspector.forPath(method, UriUtils.encodePath(path, StandardCharsets.UTF_8));
        }
        return reached.stream()
                .flatMap(handler -> inspector.forHandler(handler.method, method, handler.pattern).stream())
                .distinct()
                .toList();
    }
}

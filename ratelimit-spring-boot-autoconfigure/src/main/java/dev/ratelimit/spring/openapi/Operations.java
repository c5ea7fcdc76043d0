package dev.ratelimit.spring.openapi;

import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.RouteInspector.Applied;
import dev.ratelimit.spring.http.WebStack.Mapping;
import io.swagger.v3.core.util.PathUtils;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.function.BiConsumer;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.util.UriUtils;

/** Finds the policies on a document's operations, through the handlers that springdoc made them from. */
final class Operations {
    private record Handler(Mapping mapping, String pattern) {}

    private final RouteInspector inspector;
    private final MultiValueMap<String, Handler> byDocumentPath = new LinkedMultiValueMap<>();

    Operations(RouteInspector inspector, List<Mapping> mappings) {
        this.inspector = inspector;
        mappings.stream()
                .filter(Mapping::controller)
                .sorted(Comparator.comparing(Mapping::text))
                .forEach(mapping -> {
                    for (String pattern : mapping.patterns()) {
                        String path =
                                PathUtils.parsePath(pattern, new HashMap<>()).replace("{*", "{");
                        byDocumentPath.add(path, new Handler(mapping, pattern));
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
                .filter(handler -> handler.mapping.methods().contains(RequestMethod.resolve(method)))
                .toList();
        List<Handler> reached = !naming.isEmpty()
                ? naming
                : handlers.stream()
                        .filter(handler -> handler.mapping.methods().isEmpty())
                        .toList();
        if (reached.isEmpty()) {
            // A router function, a login form or an operation that the application wrote in by hand.
            return inspector.forPath(method, UriUtils.encodePath(path, StandardCharsets.UTF_8));
        }
        return reached.stream()
                .flatMap(handler -> inspector.forHandler(handler.mapping.handler(), method, handler.pattern).stream())
                .distinct()
                .toList();
    }
}

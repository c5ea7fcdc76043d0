package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.http.Forms;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.http.Route;
import dev.ratelimit.spring.http.Routes;
import dev.ratelimit.spring.http.SocketPeer;
import dev.ratelimit.spring.policy.MethodLimits;
import dev.ratelimit.spring.policy.Users;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.MappingMatch;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.WebUtils;

/** A servlet request as the limiter reads it. */
record ServletInbound(HttpServletRequest request, MvcStack stack, Proxies proxies) implements InboundRequest {
    /** For paths that the server has decoded already. */
    private static final PathContainer.Options DECODED = PathContainer.Options.create('/', false);

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    public String uri() {
        return request.getRequestURI();
    }

    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    public SocketPeer peer() {
        return SocketPeers.of(request, proxies.header(), proxies.rewrittenByServer());
    }

    @Override
    public Route route(Routes routes, @Nullable MethodLimits reached) {
        String pathInfo = Objects.requireNonNullElse(request.getPathInfo(), "");
        String normal = pathInfo.isEmpty() ? request.getServletPath() : request.getServletPath() + pathInfo;
        List<PathContainer> paths = List.of(PathContainer.parsePath(normal, DECODED));
        HttpServletMapping servlet = request.getHttpServletMapping();
        boolean toMvc = reached != null
                || stack.isDispatcher(
                        Objects.requireNonNullElse(servlet.getServletName(), ""), request.getServletContext());
        if (toMvc
                && servlet.getMappingMatch() == MappingMatch.PATH
                && !request.getServletPath().isEmpty()) {
            // Controllers' mappings leave out the servlet's own path. A configured pattern may or may not.
            paths = List.of(PathContainer.parsePath(pathInfo, DECODED), paths.get(0));
        }
        if (normal.length() > 1 && normal.endsWith("/")) {
            // Static resources and many servlets answer /a/ as they do /a.
            paths = paths.stream()
                    .flatMap(path -> Stream.of(
                            path, path.subPath(0, Math.max(0, path.elements().size() - 1))))
                    .toList();
        }
        if (!toMvc) {
            return routes.withoutHandler(method(), paths);
        }
        boolean plain = uri().length() == request.getContextPath().length() + normal.length() && uri().endsWith(normal);
        PathContainer springsPath = plain ? null : springsPath();
        if (springsPath == null) {
            return routes.of(method(), paths, this, reached);
        }
        Route route = routes.of(method(), List.of(springsPath), this, reached);
        return normal.isEmpty() ? route : route.plus(routes.withoutHandler(method(), paths));
    }

    /** Spring matches the raw path, where the server resolves dot segments and double slashes. */
    private @Nullable PathContainer springsPath() {
        try {
            return ServletRequestPathUtils.parse(request).pathWithinApplication();
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE) instanceof Map<?, ?> variables
                ? (String) variables.get(name)
                : null;
    }

    @Override
    public @Nullable Principal user(boolean afterAuthentication) {
        Principal principal = request.getUserPrincipal();
        if (principal != null) {
            return principal;
        }
        return afterAuthentication
                ? Users.onThisThread()
                : Users.in(() -> WebUtils.getSessionAttribute(request, "SPRING_SECURITY_CONTEXT"));
    }

    @Override
    public boolean isUserInRole(String role) {
        return request.isUserInRole(role);
    }

    @Override
    public Collection<String> headerNames() {
        return Collections.list(request.getHeaderNames());
    }

    @Override
    public boolean hasQuery() {
        return request.getQueryString() != null;
    }

    @Override
    public boolean hasHungUp() {
        return TomcatAccess.hasHungUp(request);
    }

    @Override
    public @Nullable String parameter(String name) {
        String inQuery = isUpload() ? GuardedRequest.query(request).getFirst(name) : null;
        return inQuery != null || isBrokenUpload() ? inQuery : request.getParameter(name);
    }

    @Override
    public Collection<String> parameterNames(boolean withUpload) {
        return (isUpload() && !withUpload) || isBrokenUpload()
                ? GuardedRequest.query(request).keySet()
                : request.getParameterMap().keySet();
    }

    @Override
    public @Nullable String part(String name) {
        try {
            Part part = isUpload() ? request.getPart(name) : null;
            if (part == null) {
                return null;
            }
            // A field was decoded in the form's charset, which may not be the one below.
            String[] values = part.getSubmittedFileName() == null ? request.getParameterValues(name) : null;
            if (values != null) {
                return values[
                        Math.min(
                                values.length - 1,
                                GuardedRequest.query(request)
                                        .getOrDefault(name, List.of())
                                        .size())];
            }
            if (part.getSize() > Forms.MAX_PART_BYTES) {
                throw Forms.partTooLong(name);
            }
            try (InputStream content = part.getInputStream()) {
                return new String(content.readNBytes(Forms.MAX_PART_BYTES), StandardCharsets.UTF_8);
            }
        } catch (IOException | ServletException | IllegalStateException brokenUpload) {
            return null;
        }
    }

    @Override
    public boolean isInUpload(String parameter) {
        return isUpload() && !GuardedRequest.query(request).containsKey(parameter);
    }

    /** The server fails the application for such an upload too, and the application may have its own answer to that. */
    private boolean isBrokenUpload() {
        try {
            return isUpload() && request.getParts() == null;
        } catch (IOException | ServletException | IllegalStateException broken) {
            return true;
        }
    }

    @Override
    public @Nullable Caller resolveCaller(String bean) {
        return rewinding(
                () -> Objects.requireNonNull(stack.callerResolvers.get(bean)).resolve(request));
    }

    @Override
    public long resolveCost(String bean) {
        return rewinding(
                () -> Objects.requireNonNull(stack.costResolvers.get(bean)).resolve(request));
    }

    private <T extends @Nullable Object> T rewinding(Supplier<T> resolver) {
        try {
            return resolver.get();
        } finally {
            Optional.ofNullable(GuardedRequest.in(request)).ifPresent(GuardedRequest::rewind);
        }
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.http.Route;
import dev.ratelimit.spring.http.Routes;
import dev.ratelimit.spring.http.SocketPeer;
import dev.ratelimit.spring.policy.MethodLimits;
import dev.ratelimit.spring.policy.Users;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.MappingMatch;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
    public @Nullable String parameter(String name) {
        String value = FormRequest.isMultipart(request) ? FormRequest.queryParameter(request, name) : null;
        try {
            return value == null ? request.getParameter(name) : value;
        } catch (RuntimeException malformed) {
            return null;
        }
    }

    @Override
    public boolean isInUpload(String parameter) {
        return FormRequest.isMultipart(request) && FormRequest.queryParameter(request, parameter) == null;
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
    public @Nullable Caller resolveCaller(String bean) {
        return Objects.requireNonNull(stack.callerResolvers.get(bean)).resolve(request);
    }

    @Override
    public long resolveCost(String bean) {
        return Objects.requireNonNull(stack.costResolvers.get(bean)).resolve(request);
    }
}

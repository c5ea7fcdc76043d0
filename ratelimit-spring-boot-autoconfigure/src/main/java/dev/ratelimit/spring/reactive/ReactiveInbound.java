package dev.ratelimit.spring.reactive;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.Route;
import dev.ratelimit.spring.http.Routes;
import dev.ratelimit.spring.http.SocketPeer;
import dev.ratelimit.spring.policy.MethodLimits;
import java.security.Principal;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;

/** An exchange as the limiter reads it. */
final class ReactiveInbound implements InboundRequest {
    private static final PathContainer.Options DECODED = PathContainer.Options.create('/', false);
    private static final String EARLY_USER = "early user";

    private final ServerCall call;
    private final FluxStack stack;
    private final Answers answers;
    private final ExchangeParameters parameters;
    private volatile ServerWebExchange exchange;
    private volatile String userQuestion = EARLY_USER;

    ReactiveInbound(ServerWebExchange exchange, ServerCall call, FluxStack stack, Answers answers) {
        this.exchange = exchange;
        this.call = call;
        this.stack = stack;
        this.answers = answers;
        parameters = new ExchangeParameters(this, answers, exchange instanceof GuardedExchange body ? body : null);
    }

    ServerWebExchange exchange() {
        return exchange;
    }

    /** Filters replace the exchange as they pass it on, with the user in it or with another path. */
    void follow(ServerWebExchange onward, boolean afterAuthentication) {
        // A limited method that a login calls may have asked for the user before there was one.
        userQuestion = afterAuthentication ? "user" : EARLY_USER;
        exchange = onward;
    }

    ExchangeParameters parameters() {
        return parameters;
    }

    @Override
    public String method() {
        return exchange.getRequest().getMethod().name();
    }

    @Override
    public String uri() {
        return exchange.getRequest().getPath().value();
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    @Override
    public Collection<String> headerNames() {
        return exchange.getRequest().getHeaders().headerSet().stream()
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public SocketPeer peer() {
        return call.peer();
    }

    @Override
    public boolean hasQuery() {
        return exchange.getRequest().getURI().getRawQuery() != null;
    }

    @Override
    public Route route(Routes routes, @Nullable MethodLimits reached) {
        PathContainer path = exchange.getRequest().getPath().pathWithinApplication();
        Route route = routes.of(method(), List.of(path), this, reached);
        if (!isNormal(path.value())) {
            route = route.plus(routes.withoutHandler(method(), normalForms(path)));
        }
        String resolver = route.cost().resolver();
        if (resolver != null && !route.exempt()) {
            // An admission prices a new route while it changes over, which is no step that can be repeated.
            fetchCost(resolver);
        }
        return route;
    }

    private static boolean isNormal(String path) {
        return path.indexOf('%') < 0
                && path.indexOf(';') < 0
                && !path.contains("/.")
                && !path.contains("//")
                && (path.length() == 1 || !path.endsWith("/"));
    }

    /**
     * WebFlux matches the path as it was sent. Static resources and a gateway's upstream also resolve dot segments, and
     * ignore double and trailing slashes.
     */
    private static List<PathContainer> normalForms(PathContainer path) {
        Deque<String> segments = new ArrayDeque<>();
        for (PathContainer.Element element : path.elements()) {
            String decoded = element instanceof PathContainer.PathSegment segment ? segment.valueToMatch() : "";
            for (String segment : StringUtils.tokenizeToStringArray(decoded, "/", false, true)) {
                if (segment.equals("..")) {
                    segments.pollLast();
                } else if (!segment.equals(".")) {
                    segments.add(segment);
                }
            }
        }
        String normal = "/" + String.join("/", segments);
        return (path.value().endsWith("/") ? Stream.of(normal + "/", normal) : Stream.of(normal))
                .map(form -> PathContainer.parsePath(form, DECODED))
                .toList();
    }

    @Override
    public @Nullable String parameter(String name) {
        return parameters.first(name);
    }

    @Override
    public Collection<String> parameterNames(boolean withUpload) {
        return parameters.names(withUpload);
    }

    @Override
    public @Nullable String part(String name) {
        return parameters.part(name);
    }

    @Override
    public boolean isInUpload(String parameter) {
        return parameters.isInUpload(parameter);
    }

    @Override
    public @Nullable String pathVariable(String name) {
        Map<String, String> variables = exchange.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
        return variables == null ? null : variables.get(name);
    }

    @Override
    public @Nullable Principal user(boolean afterAuthentication) {
        return afterAuthentication
                ? answers.to(userQuestion, () -> ReactiveSecurity.user(exchange))
                : answers.to("session's user", () -> ReactiveSecurity.userInSession(exchange));
    }

    /** WebFlux has no roles of its own. Spring Security's are read from the user. */
    @Override
    public boolean isUserInRole(String role) {
        return false;
    }

    @Override
    public @Nullable Caller resolveCaller(String bean) {
        return answers.to(
                List.of("caller", bean),
                () -> GuardedExchange.guard(
                        Objects.requireNonNull(stack.callerResolvers.get(bean)).resolve(exchange)));
    }

    @Override
    public long resolveCost(String bean) {
        Long cost = answers.to(
                List.of("cost", bean, uri()),
                () -> GuardedExchange.guard(
                        Objects.requireNonNull(stack.costResolvers.get(bean)).resolve(exchange)));
        return cost == null ? 1 : cost;
    }

    private void fetchCost(String bean) {
        try {
            resolveCost(bean);
        } catch (RuntimeException e) {
            // It is thrown again when the admission asks.
        }
    }
}

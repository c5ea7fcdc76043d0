package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.http.Addresses.Address;
import dev.ratelimit.spring.http.ClientAddresses;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.policy.Key;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.servlet.HandlerMapping;

/** Who one request comes from, under each policy's key. The address and each resolver's answer are found once. */
final class Callers {
    /** Longer values are cut here, which can merge callers but never makes a new one. */
    static final int MAX_KEY_LENGTH = 8192;

    private static final Caller EVERYONE = Caller.of("");

    private final ClientAddresses addresses;
    private final Proxies proxies;
    private final String apiKeyHeader;
    private @Nullable Address address;
    private @Nullable Map<CallerResolver, Supplier<Optional<Caller>>> resolved;

    Callers(ClientAddresses addresses, Proxies proxies, String apiKeyHeader) {
        this.proxies = proxies;
        this.addresses = addresses;
        this.apiKeyHeader = apiKeyHeader;
    }

    Address address(HttpServletRequest request) {
        if (address == null) {
            address = addresses.of(new ServletInbound(request, proxies).peer());
        }
        return address;
    }

    Caller of(WebPolicy policy, Route route, HttpServletRequest request) {
        return join(
                policy.key(),
                part -> of(part, policy, route, request),
                () -> address(request).callerId());
    }

    /**
     * Makes one caller of a key's parts. Their ids are joined with {@code +} and escaped, and a missing one is marked,
     * so that no two callers' ids are alike. The first part with a plan or limits of its own gives them to the whole.
     */
    static Caller join(Key key, Function<Key.Part, @Nullable Caller> callerOf, Supplier<String> address) {
        List<Key.Part> parts = key.parts();
        if (parts.size() == 1) {
            Caller caller = parts.get(0).kind() == Key.Kind.GLOBAL ? EVERYONE : callerOf.apply(parts.get(0));
            return caller == null ? Caller.anonymous(address.get()) : caller;
        }
        StringJoiner id = new StringJoiner("+");
        Caller model = EVERYONE;
        boolean missing = false;
        for (int i = 0; i < parts.size(); i++) {
            Caller caller = callerOf.apply(parts.get(i));
            if (caller == null || caller.isAnonymous()) {
                missing = true;
                id.add("%@" + address.get());
            } else {
                String escaped = caller.id().replace("%", "%25");
                id.add(i == parts.size() - 1 ? escaped : escaped.replace("+", "%2b"));
                model = model.equals(EVERYONE) ? caller.withId("") : model;
            }
        }
        return missing ? Caller.of(id.toString(), Caller.ANONYMOUS) : model.withId(id.toString());
    }

    /** The caller that a value from the request names, or null if it is missing or blank. */
    static @Nullable Caller named(@Nullable String value, @Nullable String plan) {
        String id = value == null ? "" : value.strip();
        return id.isEmpty()
                ? null
                : Caller.of(id.length() > MAX_KEY_LENGTH ? id.substring(0, MAX_KEY_LENGTH) : id, plan);
    }

    private @Nullable Caller of(Key.Part part, WebPolicy policy, Route route, HttpServletRequest request) {
        return switch (part.kind()) {
            case GLOBAL -> EVERYONE;
            case IP -> Caller.of(address(request).callerId());
            case API_KEY -> named(apiKey(request), null);
            case HEADER -> named(request.getHeader(part.name()), null);
            case PARAM -> named(parameter(request, part.name()), null);
            case PATH -> named(variable(route, policy, request, part.name()), null);
            case USER -> user(policy.policy(), request);
            case BEAN -> resolve(policy.resolver(part.name()), request);
        };
    }

    private @Nullable String apiKey(HttpServletRequest request) {
        String value = request.getHeader(apiKeyHeader);
        if (value == null || !apiKeyHeader.equalsIgnoreCase(HttpHeaders.AUTHORIZATION)) {
            return value;
        }
        String credentials = value.strip().replace('\t', ' ');
        return credentials.equalsIgnoreCase("Bearer") || credentials.equalsIgnoreCase("Basic")
                ? null
                : credentials.substring(credentials.indexOf(' ') + 1);
    }

    private static @Nullable String parameter(HttpServletRequest request, String name) {
        String value = FormRequest.isMultipart(request) ? FormRequest.queryParameter(request, name) : null;
        try {
            value = value == null ? request.getParameter(name) : value;
        } catch (RuntimeException malformed) {
            // The server refuses these parameters to the application too.
            return null;
        }
        // Logins call trim(), which also drops control characters.
        return value == null ? null : value.trim();
    }

    private static @Nullable String variable(Route route, WebPolicy policy, HttpServletRequest request, String name) {
        String value = route.variable(policy, name);
        return value == null
                        && request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
                                instanceof Map<?, ?> reached
                ? (String) reached.get(name)
                : value;
    }

    private static @Nullable Caller user(Policy policy, HttpServletRequest request) {
        Principal user = Users.current(request);
        return user == null ? null : named(user.getName(), Users.planOf(user, policy, request));
    }

    private @Nullable Caller resolve(CallerResolver resolver, HttpServletRequest request) {
        if (resolved == null) {
            resolved = new HashMap<>(2);
        }
        return resolved.computeIfAbsent(resolver, asked -> ask(asked, request))
                .get()
                .filter(caller -> !caller.id().isBlank())
                .orElse(null);
    }

    /** The answer, or the exception, for each policy that names the resolver. */
    private static Supplier<Optional<Caller>> ask(CallerResolver resolver, HttpServletRequest request) {
        try {
            Optional<Caller> answer = Optional.ofNullable(resolver.resolve(request));
            return () -> answer;
        } catch (RuntimeException e) {
            return () -> {
                throw e;
            };
        }
    }
}

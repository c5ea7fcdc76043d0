package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.PathIds;
import dev.ratelimit.text.Names;
import java.beans.PropertyDescriptor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatus;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.server.ResponseStatusException;

/**
 * Finds the value that Spring would bind to a parameter's name. Beside {@code username} itself, it takes {@code
 * username[]}, and for a model attribute also {@code Username}, the default {@code !username}, a path variable and a
 * header. {@code @RequestPart} takes a part. Which of them wins depends on the handler, so they must agree.
 */
public final class BoundParameter {
    /** Standard headers that Spring does not bind. */
    private static final Set<String> UNBOUND_HEADERS = Set.of(
            "accept",
            "authorization",
            "connection",
            "cookie",
            "from",
            "host",
            "origin",
            "priority",
            "range",
            "referer",
            "upgrade");

    private BoundParameter() {}

    /** Null if it is missing. Throws {@link ResponseStatusException} if its spellings disagree. */
    public static @Nullable String read(String name, InboundRequest request, Route route, boolean withUpload) {
        String exact = request.parameter(name);
        List<@Nullable String> found = new ArrayList<>();
        found.add(exact);
        for (String sent : request.parameterNames(withUpload)) {
            int start = sent.startsWith("!") ? 1 : 0;
            String bare = sent.substring(start, sent.length() - (sent.endsWith("[]") ? 2 : 0));
            // The name itself wins over its array and default forms, but not over those of another spelling.
            if (bare.equals(name) ? exact == null : isSameProperty(bare, name)) {
                found.add(request.parameter(sent));
            }
        }
        found.add(withUpload ? request.part(name) : null);
        if (exact == null) {
            found.add(route.variable(List.of(), name));
            request.headerNames().stream()
                    .filter(header -> header.replace("-", "").equalsIgnoreCase(name.replace("-", "")))
                    .filter(header -> !UNBOUND_HEADERS.contains(header.toLowerCase(Locale.ROOT)))
                    .forEach(header -> found.add(request.header(header)));
        }
        String value = agreed(name, found);
        return value == null ? null : asBound(value, name, route);
    }

    /** The first of the values that were found for a name. Throws {@link ResponseStatusException} if they disagree. */
    public static @Nullable String agreed(String name, List<@Nullable String> found) {
        String value = null;
        for (String other : found) {
            if (other != null && value == null) {
                // Logins call trim(), which also drops control characters.
                value = other.trim();
            } else if (other != null && value != null && !Key.fold(other.trim()).equals(Key.fold(value))) {
                throw new ResponseStatusException(
                        HttpStatus.BAD_REQUEST,
                        "The request gives different values for the parameter " + Names.quote(name));
            }
        }
        return value;
    }

    /** Spring's data binder ignores the case of each property's first letter, as in {@code Account.Name}. */
    private static boolean isSameProperty(String sent, String name) {
        boolean same = sent.equalsIgnoreCase(name);
        for (int i = 1; same && i < name.length(); i++) {
            same = sent.charAt(i) == name.charAt(i) || name.charAt(i - 1) == '.';
        }
        return same;
    }

    /** {@code 042} is 42 to a handler that takes a number, but another phone number to one that takes text. */
    private static String asBound(String value, String name, Route route) {
        String id = PathIds.canonical(value);
        boolean converted = !id.equals(value)
                && route.forecast().candidates().stream()
                        .flatMap(handler -> Arrays.stream(
                                handler.value().mapping().handler().getMethodParameters()))
                        .map(parameter -> typeOf(name, parameter))
                        .anyMatch(type -> type == UUID.class
                                || Number.class.isAssignableFrom(ClassUtils.resolvePrimitiveIfNecessary(type)));
        return converted ? id : value;
    }

    /** The type that the handler's argument, or a property of it, gives the name. */
    private static Class<?> typeOf(String name, MethodParameter parameter) {
        RequestParam annotation = parameter.getParameterAnnotation(RequestParam.class);
        String stated = annotation == null ? "" : annotation.name().isEmpty() ? annotation.value() : annotation.name();
        Class<?> type = parameter.nestedIfOptional().getNestedParameterType();
        if (name.equals(stated.isEmpty() ? parameter.getParameter().getName() : stated)) {
            return type;
        }
        for (String step : StringUtils.delimitedListToStringArray(name, ".")) {
            PropertyDescriptor property =
                    BeanUtils.isSimpleProperty(type) ? null : BeanUtils.getPropertyDescriptor(type, step);
            type = property == null ? String.class : property.getPropertyType();
        }
        return type;
    }
}

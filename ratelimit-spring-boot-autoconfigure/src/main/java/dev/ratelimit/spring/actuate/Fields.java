package dev.ratelimit.spring.actuate;

import dev.ratelimit.text.Names;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationArgumentResolver;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;

/**
 * The whole body of a POST. Actuator by itself binds the fields that it knows and drops the rest, so a misspelt
 * {@code caller} would turn one caller's override into everyone's.
 */
final class Fields {
    /**
     * Actuator passes the rest of the path among the fields, as an array under this name. A field of the same name can
     * replace a single segment, and on Boot 3.5 the array too, which would turn a look-up into a reset behind the back
     * of any security rule on the path. So only an array is let through.
     */
    static final String SELECTOR = "action";

    private final Map<String, Object> values;

    Fields(Map<String, Object> values) {
        this.values = values;
    }

    /** Lets an operation take a {@code Fields} parameter. */
    static OperationInvokerAdvisor binder() {
        return (endpoint, type, parameters, invoker) ->
                parameters.stream().noneMatch(parameter -> parameter.getType() == Fields.class)
                        ? invoker
                        : context -> invoker.invoke(withFields(context));
    }

    private static InvocationContext withFields(InvocationContext context) {
        return new InvocationContext(
                Objects.requireNonNull(context.resolveArgument(SecurityContext.class)),
                context.getArguments(),
                OperationArgumentResolver.of(Fields.class, () -> new Fields(context.getArguments())));
    }

    Fields allowOnly(List<String> names, String... more) {
        List<String> allowed =
                Stream.concat(Arrays.stream(more), names.stream()).toList();
        for (String name : values.keySet()) {
            if (!(values.get(name) instanceof String[]) && !allowed.contains(name)) {
                throw new IllegalArgumentException(
                        "There is no field " + Names.quote(name) + ". The fields are " + allowed);
            }
        }
        return this;
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    @Nullable
    String orNull(String name) {
        return optional(name).orElse(null);
    }

    String required(String name) {
        return optional(name).orElseThrow(() -> new IllegalArgumentException("The field '" + name + "' is missing"));
    }

    /** An empty field is an error, since it is most often a script's unset variable. */
    Optional<String> optional(String name) {
        if (!has(name)) {
            return Optional.empty();
        }
        if (!(values.get(name) instanceof String text) || text.isBlank()) {
            throw new IllegalArgumentException("The field '" + name + "' is empty. Give it a value, or leave it out");
        }
        return Optional.of(text);
    }
}

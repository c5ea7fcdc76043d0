package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ClassUtils;

/** The keys and the cost that one method's annotations read from its arguments. */
public final class Arguments {
    private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private final Map<String, ArgumentExpression> byText = new HashMap<>();
    private final Method method;

    Arguments(Method method) {
        this.method = BridgeMethodResolver.findBridgedMethod(method);
    }

    void parse(String text, BeanFactory beans, String where) {
        byText.put(text, new ArgumentExpression(text, method, beans, where));
    }

    boolean isEmpty() {
        return byText.isEmpty();
    }

    public boolean areOf(Method other) {
        return method.equals(other);
    }

    /** The caller that a key's expression gives, or null if it gives null or blank text. */
    public @Nullable Caller caller(Key.Part part, KeyedPolicy policy, @Nullable Object[] values) {
        ArgumentExpression expression = Objects.requireNonNull(byText.get(part.name()));
        Object value = expression.valueFor(values);
        if (value == null) {
            return null;
        }
        if (value instanceof Caller caller) {
            return caller.id().isBlank() ? null : caller;
        }
        if (!HAS_TEXT.get(value.getClass())) {
            throw new IllegalStateException(expression + " gave a "
                    + value.getClass().getSimpleName()
                    + ", which would be a new caller each time; let it give text or a Caller");
        }
        Caller caller = Key.named(value.toString(), null);
        return caller != null && policy.policy().count().countsFailures()
                ? caller.withId(Key.fold(caller.id()))
                : caller;
    }

    /**
     * The cost that an expression gives, rounded up. Null or a negative number is no way round a limit, and costs 1.
     */
    public long cost(String text, @Nullable Object[] values) {
        ArgumentExpression expression = Objects.requireNonNull(byText.get(text));
        Object value = Objects.requireNonNullElse(expression.valueFor(values), 1);
        if (!(value instanceof Number number)) {
            throw new IllegalStateException(
                    expression + " gave a " + value.getClass().getSimpleName() + "; let it give a number");
        }
        return number.doubleValue() >= 0 ? (long) Math.ceil(number.doubleValue()) : 1;
    }
}

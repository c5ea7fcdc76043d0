package dev.ratelimit.spring.policy;

import dev.ratelimit.text.Names;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ObjectUtils;

/** SpEL over one method's arguments. Only the annotation's text is ever parsed, and its variables are checked then. */
final class ArgumentExpression {
    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    /** Lends its accessors, with their reflection caches, to each evaluation. */
    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    /** Each name that an argument has, such as {@code order}, {@code p0} and {@code a0}, with its position. */
    private final Map<String, Integer> positions = new LinkedHashMap<>();

    private final Method method;
    private final String where;
    private final SpelExpression expression;

    ArgumentExpression(String text, Method method, BeanFactory beans, String where) {
        this.method = method;
        this.where = where;
        try {
            expression = new SpelExpressionParser().parseRaw(text);
        } catch (ParseException e) {
            throw new InvalidSettingException(where, Names.quote(text) + " is not SpEL: " + e.getSimpleMessage());
        }
        if (method.getParameterCount() == 0) {
            throw new InvalidSettingException(
                    where, "the method has no arguments for " + Names.quote(text) + " to read");
        }
        String[] names = NAMES.getParameterNames(method);
        for (int i = 0; i < (names == null ? method.getParameterCount() : names.length); i++) {
            if (names != null) {
                positions.put(names[i], i);
            }
            positions.putIfAbsent("p" + i, i);
            positions.putIfAbsent("a" + i, i);
        }
        check(expression.getAST(), false, false);
        shared.setBeanResolver(new BeanFactoryResolver(beans));
    }

    /** Null also where the expression meets a null on its way, as {@code #login.username} does without a body. */
    @Nullable
    Object valueFor(@Nullable Object[] arguments) {
        // Spring's MethodBasedEvaluationContext would look up and copy all the names on every call.
        StandardEvaluationContext context = new StandardEvaluationContext() {
            @Override
            public @Nullable Object lookupVariable(String name) {
                return arguments[Objects.requireNonNull(positions.get(name))];
            }
        };
        shared.applyDelegatesTo(context);
        try {
            return ObjectUtils.unwrapOptional(expression.getValue(context));
        } catch (SpelEvaluationException e) {
            if (e.getMessageCode() == SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL
                    || e.getMessageCode() == SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED
                    || e.getMessageCode() == SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE) {
                return null;
            }
            throw new IllegalStateException(this + " failed: " + e.getSimpleMessage(), e);
        }
    }

    /**
     * @param hasReceiver whether the node follows a dot
     * @param inCollection whether it is in a selection or projection, where a bare name is an element's property
     */
    private void check(SpelNode node, boolean hasReceiver, boolean inCollection) {
        boolean bare = (node instanceof PropertyOrFieldReference || node instanceof MethodReference) && !hasReceiver;
        if (node instanceof VariableReference || bare) {
            String name = node.toStringAST();
            boolean ofElement = inCollection && (bare || name.equals("#this"));
            if (!ofElement && !variables().contains(name)) {
                throw new InvalidSettingException(
                        where,
                        "the method has no argument " + Names.quote(name) + "; write one of " + variables()
                                + (NAMES.getParameterNames(method) == null ? ", or compile with -parameters" : ""));
            }
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            check(
                    node.getChild(i),
                    node instanceof CompoundExpression && i > 0,
                    inCollection || node instanceof Selection || node instanceof Projection);
        }
    }

    private List<String> variables() {
        return positions.keySet().stream().map(name -> "#" + name).toList();
    }

    @Override
    public String toString() {
        return where + ": " + Names.quote(expression.getExpressionString());
    }
}

package dev.ratelimit.spring;

import dev.ratelimit.Algorithm;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits a handler or any other method of a bean. On a controller it limits every handler, and on another class every
 * method that is not private or static.
 *
 * <pre>{@code
 * @RateLimited(limit = "5/min")   // this handler's own budget, for each user
 * @RateLimited("reports")         // the budget of a configured policy
 * @RateLimited(cost = 10)         // what a request takes from the policies that it matches
 * @RateLimited(policy = "login", key = "#login.username")   // keyed by an argument
 * }</pre>
 *
 * <p>It can be repeated, inherited, and put on other annotations. A handler gets the policies of its method and of its
 * class. The nearest cost wins, and an overriding method's or subclass's limits replace the inherited ones. In all
 * text, <code>${...}</code> is resolved.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Repeatable(RateLimited.List.class)
public @interface RateLimited {
    /** The default of {@link #cost}, which leaves it to other annotations. With none, a request costs 1. */
    long INHERITED_COST = Long.MIN_VALUE;

    /** Short for {@link #policy}. */
    @AliasFor("policy")
    String value() default "";

    /** A policy under {@code ratelimit.policies}. All handlers that name it share each caller's budget. */
    @AliasFor("value")
    String policy() default "";

    /** Limits such as {@code 5/min}, which give each method a policy of its own, named after its route or itself. */
    String[] limit() default {};

    /**
     * Whose budget a {@link #limit} is, written as a policy's key. The default is {@code user} on a handler, and else
     * {@code global}. A key that starts with {@code #} is SpEL over the arguments, which gives text or a {@link
     * dev.ratelimit.Caller}. It may also replace the key of a {@link #policy}.
     */
    String key() default "";

    /** How a {@link #limit} is counted. */
    Algorithm algorithm() default Algorithm.TOKEN_BUCKET;

    /** How long a call may queue under a {@link #limit}, such as {@code 30s}, before it is refused. */
    String maxWait() default "";

    /** The tokens that a request takes from every policy that counts cost. */
    long cost() default INHERITED_COST;

    /** The name of a {@link CostResolver} bean, for a cost that depends on the request. */
    String costResolver() default "";

    /** SpEL over the arguments that gives the cost, such as {@code #items.size()}. */
    String costExpression() default "";

    /** Lifts the class's annotations from one method. Its own annotations and policies by path still apply. */
    @Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @Documented
    @interface Exempt {}

    /** Holds repeated annotations. */
    @Target({ElementType.METHOD, ElementType.TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @Documented
    @interface List {
        RateLimited[] value();
    }
}

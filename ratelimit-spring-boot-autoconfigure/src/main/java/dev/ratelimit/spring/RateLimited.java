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
 * Limits a handler method, or every handler of a class.
 *
 * <pre>{@code
 * @RateLimited(limit = "5/min")   // this handler's own budget, for each user
 * @RateLimited("reports")         // the budget of a configured policy
 * @RateLimited(cost = 10)         // what a request takes from the policies that it meets
 * }</pre>
 *
 * <p>It can be repeated, inherited, and put on other annotations. A handler meets the policies of its method and of its
 * class. The nearest cost wins, and an overriding method's or subclass's limits replace the inherited ones. In all text,
 * <code>${...}</code> is resolved.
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

    /** Limits such as {@code 5/min}, which give each handler a policy of its own, named after its route. */
    String[] limit() default {};

    /** Whose budget a {@link #limit} is, written as a policy's key. The default is {@code user}. */
    String key() default "";

    /** How a {@link #limit} is counted. */
    Algorithm algorithm() default Algorithm.TOKEN_BUCKET;

    /** The tokens that a request takes from every policy that counts cost. */
    long cost() default INHERITED_COST;

    /** The name of a {@link CostResolver} bean, for a cost that depends on the request. */
    String costResolver() default "";

    /** Lifts the class's annotations from one handler. Its own annotations and policies by path still apply. */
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

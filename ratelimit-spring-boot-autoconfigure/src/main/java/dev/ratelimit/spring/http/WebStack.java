package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Resolvers;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.pattern.PathPatternParser;

/** What the limiter needs to know of an application's handlers, once they all exist. */
public interface WebStack extends Resolvers {
    List<Mapping> mappings();

    /** The controllers' parser, so that a policy's paths ignore case if theirs do. */
    PathPatternParser parser();

    /** The controllers' {@code ApiVersionStrategy}, a type that each stack has its own of, and Spring 6 none. */
    @Nullable
    Object versionStrategy();

    /** Whether the application writes the bodies of refusals itself. */
    boolean hasRejectionWriter();

    /**
     * What a mapping asks of a request beside its method and path. {@code OPAQUE} is a version or a custom condition.
     */
    enum Condition {
        PARAMS,
        HEADERS,
        CONSUMES,
        PRODUCES,
        OPAQUE
    }

    /**
     * One {@code RequestMappingInfo} and its handler.
     *
     * @param text the info's {@code toString}, by which handlers are sorted
     * @param rank the position of its handler mapping among all
     * @param controller false for Actuator's mappings
     * @param matcher tests the conditions that are not opaque. It must not read a body to test parameters.
     */
    record Mapping(
            HandlerMethod handler,
            Set<RequestMethod> methods,
            Set<String> patterns,
            String text,
            int rank,
            boolean controller,
            Set<Condition> conditions,
            Predicate<InboundRequest> matcher) {
        int testableConditions() {
            return conditions.size() - (conditions.contains(Condition.OPAQUE) ? 1 : 0);
        }
    }
}

package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Cost;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/**
 * The policies that a request meets, and its cost.
 *
 * @param exempt whether the path is never limited; the policies are then those that would otherwise apply
 * @param operator whether it is exempt as the limiter's own endpoint, where overrides are taken back
 * @param pattern the handler's pattern, or else the closest of the policies'
 * @param paths the spellings of the path that were matched
 */
public record Route(
        List<KeyedPolicy> policies,
        Cost cost,
        boolean exempt,
        boolean operator,
        Handlers.Forecast forecast,
        @Nullable PathPattern pattern,
        List<PathContainer> paths) {

    MethodLimits handler() {
        return forecast.limits();
    }

    /** Whether a key or the cost is read from the handler's arguments. */
    public boolean readsArguments() {
        return handler().arguments() != null;
    }

    /** For a path that Spring and the server read differently: it meets the policies of both readings. */
    public Route plus(Route other) {
        if (other.exempt && !exempt) {
            return this;
        }
        return new Route(
                Stream.concat(policies.stream(), other.policies.stream())
                        .distinct()
                        .toList(),
                cost.equals(Cost.DEFAULT) && other.cost.tokens() > cost.tokens() ? other.cost : cost,
                exempt && other.exempt,
                operator && other.operator,
                forecast,
                pattern == null ? other.pattern : pattern,
                Stream.concat(paths.stream(), other.paths.stream()).toList());
    }

    /** A path variable of a policy's own patterns, or else of the handler's. */
    @Nullable
    String variable(List<PathRule> rules, String name) {
        for (PathRule rule : rules) {
            String value = variable(rule.pattern(), name);
            if (value != null) {
                return value;
            }
        }
        return pattern == null ? null : variable(pattern, name);
    }

    private @Nullable String variable(PathPattern source, String name) {
        for (PathContainer path : paths) {
            PathPattern.PathMatchInfo match = source.matchAndExtract(path);
            if (match != null) {
                return match.getUriVariables().get(name);
            }
        }
        return null;
    }
}

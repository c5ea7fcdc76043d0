package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.time.Duration;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/** What a request's shape says about the credentials in it, for the policies that count bad ones. */
final class Credentials {
    private static final Duration LONGEST_KEPT = Duration.ofHours(1);

    private Credentials() {}

    /**
     * Whether a 401 only asks a client that sent no credentials for some. A body or a query may hold credentials if the
     * application's own code answers, and a body also if a filter answers without {@code WWW-Authenticate}.
     */
    static boolean isChallenge(HttpAdmission admission, InboundRequest request, ResponseHeaders response) {
        if (admission.rules.exemptions.hasCredentials(request)) {
            return false;
        }
        return admission.awaitsAuthentication()
                ? !request.hasBody()
                        || !response.get(HttpHeaders.WWW_AUTHENTICATE).isEmpty()
                : !request.hasBody() && !request.hasQuery();
    }

    /**
     * Whether the handler may check credentials that the filters have not. Being signed in rules that out, unless the
     * policy is aimed at this handler: a signed-in user can post guesses to a login too.
     */
    static boolean handlerMayCheck(KeyedPolicy policy, HttpAdmission admission, InboundRequest request) {
        boolean aimed = admission.route().handler().policies().contains(policy)
                || policy.key().has(Key.Kind.PARAM)
                || admission.rules.routes.pathsOf(policy).stream()
                        .noneMatch(rule -> rule.pattern().getPatternString().endsWith("**"));
        boolean writes = !request.method().equals("GET") && !request.method().equals("HEAD");
        return request.user(true) != null
                ? aimed && writes
                : aimed || writes || admission.rules.exemptions.hasCredentials(request);
    }

    /**
     * Whether a 401 should undo this charge. Clients can invent keys without end, and under a monthly quota each would
     * stay in Redis until the month ends. An account's name in a parameter or a path is no such key: its limit may stop
     * guessing.
     */
    static boolean wouldLinger(KeyedPolicy keyed, Caller caller, Decision decision) {
        Policy policy = keyed.policy();
        boolean sentAsKey = keyed.key().has(Key.Kind.API_KEY)
                || (!policy.count().countsFailures()
                        && (keyed.key().has(Key.Kind.HEADER)
                                || keyed.key().parts().stream().anyMatch(Credentials::isKeyInUrl)));
        return sentAsKey
                && !caller.isAnonymous()
                && (policy.ban().compareTo(LONGEST_KEPT) > 0
                        || decision.budgets().stream()
                                .anyMatch(budget -> budget.policy() == policy
                                        && budget.resetAfter().compareTo(LONGEST_KEPT) > 0));
    }

    private static boolean isKeyInUrl(Key.Part part) {
        return (part.kind() == Key.Kind.PARAM || part.kind() == Key.Kind.PATH)
                && (StringUtils.endsWithIgnoreCase(part.name(), "key")
                        || StringUtils.endsWithIgnoreCase(part.name(), "token"));
    }
}

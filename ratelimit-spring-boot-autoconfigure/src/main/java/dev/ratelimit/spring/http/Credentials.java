package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import org.springframework.http.HttpHeaders;

/** What a request's shape says about the credentials in it, for the policies that count bad ones. */
final class Credentials {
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
}

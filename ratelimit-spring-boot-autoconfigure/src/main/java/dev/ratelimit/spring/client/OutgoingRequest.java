package dev.ratelimit.spring.client;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.Call;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.UrlPattern;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * A request that is about to be sent. Its own headers, query and path give those parts of a key, since they are what
 * the partner counts by.
 *
 * @param patterns each policy that it meets, with the pattern that matched
 */
record OutgoingRequest(Map<KeyedPolicy, UrlPattern> patterns, URI url, HttpHeaders headers, String apiKeyHeader)
        implements Call.Target {
    private static final Set<Key.Kind> OWN_PARTS =
            Set.of(Key.Kind.API_KEY, Key.Kind.HEADER, Key.Kind.PARAM, Key.Kind.PATH);

    @Override
    public List<KeyedPolicy> policies() {
        return List.copyOf(patterns.keySet());
    }

    @Override
    public boolean gives(Key.Part part) {
        return OWN_PARTS.contains(part.kind());
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
        String value = switch (part.kind()) {
            case API_KEY -> headers.getFirst(apiKeyHeader);
            case HEADER -> headers.getFirst(part.name());
            case PARAM ->
                UriComponentsBuilder.fromUri(url).build().getQueryParams().getFirst(part.name());
            default ->
                Objects.requireNonNull(patterns.get(policy)).variables(url).get(part.name());
        };
        // The partner sees one client whoever the inbound caller is, so calls without the part share a budget.
        return Objects.requireNonNullElse(Key.named(value, null), Caller.anonymous(""));
    }

    @Override
    public long cost() {
        return 1;
    }

    @Override
    public Call open(Admissions shared, List<Call.Owed> owed) {
        return new OutgoingCall(shared, owed);
    }

    /** The pattern, since the rest of the URL may hold secrets. */
    @Override
    public String routeName() {
        return patterns.values().iterator().next().toString();
    }

    @Override
    public String toString() {
        return "A call to " + routeName();
    }
}

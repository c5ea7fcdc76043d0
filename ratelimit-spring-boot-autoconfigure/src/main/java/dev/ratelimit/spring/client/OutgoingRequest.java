package dev.ratelimit.spring.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.Call;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.UrlPattern;
import java.net.URI;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.MultiValueMap;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * A request that is about to be sent. Its own headers, query and path give those parts of a key, since they are what
 * the partner counts by.
 */
final class OutgoingRequest implements Call.Target {
    private static final Set<Key.Kind> OWN_PARTS =
            Set.of(Key.Kind.API_KEY, Key.Kind.HEADER, Key.Kind.PARAM, Key.Kind.PATH);

    private final List<KeyedPolicy> policies = new ArrayList<>(2);

    /** For each policy, the pattern that matched. */
    private final List<UrlPattern> patterns = new ArrayList<>(2);

    private final URI url;
    private final HttpHeaders headers;
    private final String apiKeyHeader;

    OutgoingRequest(URI url, HttpHeaders headers, String apiKeyHeader) {
        this.url = url;
        this.headers = headers;
        this.apiKeyHeader = apiKeyHeader;
    }

    void meet(KeyedPolicy policy, UrlPattern pattern) {
        policies.add(policy);
        patterns.add(pattern);
    }

    @Override
    public List<KeyedPolicy> policies() {
        return policies;
    }

    @Override
    public boolean gives(Key.Part part) {
        return OWN_PARTS.contains(part.kind());
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
        String value = switch (part.kind()) {
            case API_KEY -> Key.apiKey(apiKeyHeader, headers::getFirst);
            case HEADER -> headers.getFirst(part.name());
            case PARAM -> parameter(part.name());
            default -> patterns.get(policies.indexOf(policy)).variable(part.name(), url);
        };
        // The partner sees one client whoever the inbound caller is, so calls without the part share a budget.
        return Objects.requireNonNullElse(Key.named(value, null), Caller.anonymous(""));
    }

    private @Nullable String parameter(String name) {
        MultiValueMap<String, String> query =
                UriComponentsBuilder.fromUri(url).build().getQueryParams();
        for (String encoded : query.keySet()) {
            String value = query.getFirst(encoded);
            if (value != null && URLDecoder.decode(encoded, UTF_8).equals(name)) {
                return URLDecoder.decode(value, UTF_8);
            }
        }
        return null;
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
        return patterns.get(0).toString();
    }

    @Override
    public String toString() {
        return "A call to " + routeName();
    }
}

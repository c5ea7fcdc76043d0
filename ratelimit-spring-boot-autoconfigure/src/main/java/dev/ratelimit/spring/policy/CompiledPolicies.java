package dev.ratelimit.spring.policy;

/** All that the settings and annotations say about policies, for requests and calls alike. */
public record CompiledPolicies(PolicySettings settings, KeyedPolicies policies, Annotations annotations) {
    /** Whether outgoing calls or methods that are no handlers meet the policy. */
    public boolean limitsCalls(String policy) {
        return annotations.limitsCalls(policy)
                || settings.configured().stream()
                        .anyMatch(given ->
                                !given.urls().isEmpty() && given.policy().name().equals(policy));
    }
}

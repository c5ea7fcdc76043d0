package dev.ratelimit.spring.policy;

/** All that the settings and annotations say about policies, for requests and calls alike. */
public record CompiledPolicies(PolicySettings settings, KeyedPolicies policies, Annotations annotations) {
    /** Whether an annotation names the policy, or it limits outgoing calls. */
    public boolean isReachedWithoutPaths(String policy) {
        return annotations.name(policy)
                || settings.configured().stream()
                        .anyMatch(given ->
                                !given.urls().isEmpty() && given.policy().name().equals(policy));
    }
}

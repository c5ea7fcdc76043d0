package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.policy.Claims;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeySource;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.Users;
import org.jspecify.annotations.Nullable;

/** Reads keys from a request, for one stage. */
record RequestKeys(HttpAdmission admission, InboundRequest request, boolean uploadParsed) implements KeySource {
    @Override
    public String address() {
        return client().callerId();
    }

    Addresses.Address client() {
        return admission.client(request);
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
        return switch (part.kind()) {
            case API_KEY -> Key.named(Key.apiKey(admission.rules.settings.apiKeyHeader(), request::header), null);
            case HEADER -> Key.named(request.header(part.name()), null);
            case PARAM ->
                Key.named(
                        BoundParameter.read(
                                part.name(),
                                request,
                                admission.route(),
                                uploadParsed || request.isInUpload(part.name())),
                        null);
            case PATH -> Key.named(variable(policy, part.name()), null);
            case USER -> Users.callerOf(request.user(true), policy.policy(), request::isUserInRole);
            case CLAIM -> Claims.callerOf(request.user(true), part, policy, request::isUserInRole);
            case BEAN -> admission.resolvers().caller(part.name(), request);
            case ARGUMENT -> admission.argumentCaller(part, policy);
            case GLOBAL, IP -> null;
        };
    }

    private @Nullable String variable(KeyedPolicy policy, String name) {
        String value = admission.route().variable(admission.rules.routes.pathsOf(policy), name);
        return value == null ? request.pathVariable(name) : value;
    }
}

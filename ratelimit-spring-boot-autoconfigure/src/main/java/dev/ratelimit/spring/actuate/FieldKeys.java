package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeySource;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a key from an operator's fields, as {@code RequestKeys} does from a request. A part with no field of its own is
 * {@code caller}.
 */
final class FieldKeys implements KeySource {
    private final Fields fields;
    private final RouteInspector inspector;
    private boolean complete = true;

    private FieldKeys(Fields fields, RouteInspector inspector) {
        this.fields = fields;
        this.inspector = inspector;
    }

    /** The caller of a request with these fields, or none if that depends on something that is not among them. */
    static Optional<Caller> callerOf(KeyedPolicy policy, Fields fields, RouteInspector inspector) {
        FieldKeys keys = new FieldKeys(fields, inspector);
        return Optional.of(policy.callerIn(keys)).filter(caller -> keys.complete);
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
        if (policy.key().isPlanFrom(part)) {
            return Key.named(fields.orNull("plan"), null);
        }
        return switch (part.kind()) {
            case API_KEY -> Key.named(fields.orNull("apiKey"), null);
            case USER -> Key.named(fields.orNull("user"), fields.orNull("plan"));
            default ->
                Key.named(
                        fields.orNull("caller"),
                        part.kind() == Key.Kind.BEAN || part.kind() == Key.Kind.CLAIM ? fields.orNull("plan") : null);
        };
    }

    @Override
    public String address() {
        complete &= fields.has("address");
        return fields.optional("address").map(inspector::callerAt).orElse("");
    }
}

package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.text.Names;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/** Reads a call's key: first from the call itself, then from the current request, and else from the thread's user. */
record CallKeys(
        Call.Target target, KeyedPolicy policy, @Nullable KeySource request) implements KeySource {
    /** Whether the key depends on who made the current request. */
    static boolean needsRequest(Call.Target target, KeyedPolicy policy) {
        return policy.key().parts().stream().anyMatch(part -> part.kind() != Key.Kind.GLOBAL && !target.gives(part));
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy keyed) {
        if (target.gives(part)) {
            return target.callerOf(part, keyed);
        }
        if (request != null) {
            return request.callerOf(part, keyed);
        }
        Principal user = Users.onThisThread();
        if (keyed.key().isPlanFrom(part) || (user != null && part.kind() == Key.Kind.CLAIM)) {
            return Claims.callerOf(user, part, keyed, role -> false);
        }
        if (user != null && part.kind() == Key.Kind.USER) {
            return Users.callerOf(user, keyed.policy(), role -> false);
        }
        throw noRequest();
    }

    /** Outside a request, all calls whose key is missing share one budget. */
    @Override
    public String address() {
        if (request == null && policy.key().has(Key.Kind.IP)) {
            throw noRequest();
        }
        return request == null ? "" : request.address();
    }

    private IllegalStateException noRequest() {
        return new IllegalStateException(target + ": the policy " + Names.quote(policy.name()) + " has the key "
                + policy.key() + ", which needs a request, and this call has none; give the policy key: global, or"
                + " the annotation a key from the arguments, such as key = \"#order.customer\"");
    }
}

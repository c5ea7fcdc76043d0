package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.text.Names;
import java.security.Principal;
import java.util.IdentityHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a call's key: first from the call itself, then from the current request, and else from the thread's user. */
record CallKeys(
        Call.Target target, KeyedPolicy policy, @Nullable KeySource request) implements KeySource {
    /** Whether the key depends on who made the current request. */
    static boolean needsRequest(Call.Target target, KeyedPolicy policy) {
        return policy.key().parts().stream().anyMatch(part -> part.kind() != Key.Kind.GLOBAL && !target.gives(part));
    }

    Call.Owed owed() {
        return new Call.Owed(policy, policy.callerIn(this), policy.countsCost() ? target.cost() : 1);
    }

    /** The same keys, with the parts that come from the current request or thread read now, for use on any thread. */
    CallKeys detached() {
        // A key may name the plan's claim as one of its parts, and the two are told apart by identity.
        IdentityHashMap<Key.Part, @Nullable Caller> callers = new IdentityHashMap<>();
        Stream.concat(
                        policy.key().parts().stream(),
                        Stream.ofNullable(policy.key().planFrom()))
                .filter(part -> !target.gives(part))
                .forEach(part -> callers.put(part, callerOf(part, policy)));
        return new CallKeys(target, policy, new Snapshot(callers, address()));
    }

    /** The keys of another try of the same call. */
    CallKeys of(Call.Target another) {
        return new CallKeys(another, policy, request);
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

    private record Snapshot(IdentityHashMap<Key.Part, @Nullable Caller> callers, String address) implements KeySource {
        @Override
        public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
            return callers.get(part);
        }
    }
}

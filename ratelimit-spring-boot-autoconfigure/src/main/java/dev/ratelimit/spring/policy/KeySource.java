package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import org.jspecify.annotations.Nullable;

/** Where the parts of a key come from: a request, a method's arguments, or the fields that an operator gives. */
public interface KeySource {
    /** The caller that this part names, or null if it is missing. {@link Key#named} makes one of text. */
    @Nullable
    Caller callerOf(Key.Part part, KeyedPolicy policy);

    /** The id of the client's address, which is the key {@code ip} and stands in for any missing part. */
    String address();
}

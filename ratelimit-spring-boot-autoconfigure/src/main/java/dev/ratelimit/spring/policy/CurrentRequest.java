package dev.ratelimit.spring.policy;

import java.lang.reflect.Method;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The inbound request that a method or an outgoing call works for. Each web stack supplies it. */
public interface CurrentRequest {
    /** Lets the reader see the request's keys. They are valid only until it returns. */
    <T> T withKeys(Function<KeySource, T> reader);

    /** Whether its user or address is never limited. */
    boolean isExempt();

    /** A servlet request, which is found on its thread. */
    interface Blocking extends CurrentRequest {
        /** Whether this is the request's handler, and has limits that read its arguments. */
        boolean isHandledBy(Method method);

        /** Charges the request for its handler's arguments, and throws if that refuses it. */
        void admit(@Nullable Object[] arguments);
    }

    /** A bean that finds the request of the calling thread. */
    interface Finder {
        @Nullable
        Blocking onThisThread();
    }

    /** A WebFlux request, which is found in the Reactor context under this class. */
    interface Reactive extends CurrentRequest {
        /** Runs a reader of the request, again after each part of a key that it has had to wait for. */
        <T> Mono<T> whenKnown(Supplier<T> reader);
    }
}

package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the application's resolvers said of one request. Each is asked once, however many policies name it. */
final class RequestResolvers {
    private final Map<String, Supplier<@Nullable Caller>> callers = new HashMap<>(2);
    private final Map<String, Supplier<Long>> costs = new HashMap<>(2);

    @Nullable
    Caller caller(String bean, InboundRequest request) {
        Caller caller = callers.computeIfAbsent(bean, absent -> once(() -> request.resolveCaller(bean)))
                .get();
        return caller == null || caller.id().isBlank() ? null : caller;
    }

    long cost(String bean, InboundRequest request) {
        long cost = costs.computeIfAbsent(bean, absent -> once(() -> request.resolveCost(bean)))
                .get();
        return cost < 0 ? 1 : cost;
    }

    /** A cost may depend on the path, so a request that has been forwarded is priced again. */
    void forgetCosts() {
        costs.clear();
    }

    /** Asks now, and repeats the answer or the exception. */
    private static <T extends @Nullable Object> Supplier<T> once(Supplier<T> resolver) {
        try {
            T answer = resolver.get();
            return () -> answer;
        } catch (RuntimeException e) {
            return () -> {
                throw e;
            };
        }
    }
}

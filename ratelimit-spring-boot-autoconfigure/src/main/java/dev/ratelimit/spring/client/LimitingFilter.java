package dev.ratelimit.spring.client;

import dev.ratelimit.Ending;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.policy.ReactiveCalls;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Limits the calls of a {@code WebClient}, which wait on no thread. */
record LimitingFilter(OutgoingLimits limits) implements ExchangeFilterFunction {
    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        OutgoingRequest outgoing = limits.match(request.method(), request.url(), request.headers());
        return outgoing == null
                ? next.exchange(request)
                : ReactiveCalls.open(limits.calls(), outgoing)
                        .flatMap(call -> ReactiveCalls.admit(call, OutboundLimitException::new)
                                .then(Mono.defer(() -> next.exchange(request))
                                        .doOnError(call::end)
                                        .map(response -> endAfterBody(response, (OutgoingCall) call))
                                        .doOnCancel(() -> call.endAs(Ending.UNKNOWN))));
    }

    private static ClientResponse endAfterBody(ClientResponse response, OutgoingCall call) {
        Ending ending = call.answered(response.statusCode(), response.headers().asHttpHeaders());
        Runnable end = () -> call.endAs(ending);
        if (!call.decision().hasHolds()) {
            end.run();
            return response;
        }
        return response.mutate()
                .body(body -> body.doOnTerminate(end).doOnCancel(end))
                .build();
    }
}

package dev.ratelimit.spring.client;

import dev.ratelimit.Ending;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.policy.Call;
import dev.ratelimit.spring.policy.ReactiveCalls;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/**
 * Limits the calls of a {@code WebClient}, which wait on no thread. A builder joins its filters from the left with
 * {@link #andThen}. This one stands first and takes in all that follow, so as to limit each request that they send.
 */
record LimitingFilter(OutgoingLimits limits, ExchangeFilterFunction following) implements ExchangeFilterFunction {
    /** An attribute of each limited request, which Spring copies to the context of Apache's client. */
    static final String LIMITED = "dev.ratelimit.limited";

    LimitingFilter(OutgoingLimits limits) {
        this(limits, (request, next) -> next.exchange(request));
    }

    static void moveToFront(List<ExchangeFilterFunction> filters) {
        filters.sort(Comparator.comparing(filter -> !(filter instanceof LimitingFilter)));
    }

    @Override
    public ExchangeFilterFunction andThen(ExchangeFilterFunction after) {
        return new LimitingFilter(limits, following.andThen(after));
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest written, ExchangeFunction next) {
        OutgoingRequest asWritten = limits.match(written.method(), written.url(), written.headers());
        Function<Call.Target, Mono<Call>> open = asWritten == null
                ? outgoing -> ReactiveCalls.open(limits.calls(), () -> outgoing)
                : ReactiveCalls.triesOf(limits.calls(), asWritten);
        return following.filter(written, sent -> {
            OutgoingRequest outgoing = limits.match(sent.method(), sent.url(), written.url(), sent.headers());
            return outgoing == null
                    ? next.exchange(sent)
                    : open.apply(outgoing).flatMap(call -> send((OutgoingCall) call, sent, next));
        });
    }

    private static Mono<ClientResponse> send(OutgoingCall call, ClientRequest request, ExchangeFunction next) {
        return ReactiveCalls.admit(call, OutboundLimitException::new)
                .then(Mono.defer(() -> next.exchange(ClientRequest.from(request)
                                .attribute(LIMITED, true)
                                .build()))
                        .doOnError(call::end)
                        .map(response -> endAfterBody(response, call))
                        .doOnCancel(() -> call.endAs(Ending.UNKNOWN)));
    }

    private static ClientResponse endAfterBody(ClientResponse response, OutgoingCall call) {
        Ending ending = call.answered(response.statusCode(), response.headers().asHttpHeaders());
        Runnable end = () -> call.endAs(ending);
        if (!call.lastsThroughBody(response.statusCode())) {
            end.run();
            return response;
        }
        return response.mutate()
                .body(body -> body.doOnTerminate(end).doOnCancel(end))
                .build();
    }
}

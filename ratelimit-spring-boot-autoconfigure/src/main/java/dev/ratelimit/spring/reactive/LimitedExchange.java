package dev.ratelimit.spring.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpAdmission.Stage;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.InboundRequest;
import dev.ratelimit.spring.http.ResponseHeaders;
import dev.ratelimit.spring.policy.CurrentRequest;
import dev.ratelimit.spring.policy.KeySource;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/**
 * Admits, holds or refuses one WebFlux request, and sees it end. No thread waits meanwhile. It is in the exchange's
 * attributes, and in the handler's Reactor context as the current request.
 */
final class LimitedExchange implements CurrentRequest.Reactive {
    private static final String ATTRIBUTE = LimitedExchange.class.getName();
    private static final Mono<Boolean> ADMITTED = Mono.just(true);

    private final Answers answers = new Answers();
    private final ServerCall call;
    private final ReactiveRefusals refusals;
    private final JavaApiCharges.Watch budgets;
    private final ReactiveInbound request;
    private final ServerHttpResponse response;
    private final HttpAdmission admission;
    private final @Nullable GuardedExchange body;
    private boolean ended;

    LimitedExchange(
            ServerWebExchange exchange,
            ServerCall call,
            HttpLimiter limiter,
            FluxStack stack,
            ReactiveRefusals refusals,
            JavaApiCharges.Watch budgets) {
        this.budgets = budgets;
        this.call = call;
        this.refusals = refusals;
        request = new ReactiveInbound(exchange, call, stack, answers);
        response = exchange.getResponse();
        admission = limiter.open(request);
        body = exchange instanceof GuardedExchange guarded ? guarded : null;
    }

    static @Nullable LimitedExchange of(ServerWebExchange exchange) {
        return exchange.getAttribute(ATTRIBUTE);
    }

    public HttpAdmission admission() {
        return admission;
    }

    /** Runs a step that reads the request. It is run again after each answer that it has had to wait for. */
    public <T> Mono<T> read(Function<InboundRequest, Mono<T>> step) {
        return Mono.defer(() -> answers.run(() -> step.apply(request), executor()));
    }

    @Override
    public <T> Mono<T> whenKnown(Supplier<T> reader) {
        return read(inbound -> Mono.just(reader.get()));
    }

    @Override
    public <T> T withKeys(Function<KeySource, T> reader) {
        return reader.apply(admission.keys(request));
    }

    @Override
    public boolean isExempt() {
        return admission.hasExemptCaller(request);
    }

    /** Where the request goes on after a wait. Ask on the thread that is about to wait. */
    public Executor executor() {
        return call.executor();
    }

    void begin() {
        Map<String, Object> attributes = request.exchange().getAttributes();
        attributes.put(ATTRIBUTE, this);
        attributes.put(RateLimitContext.ATTRIBUTE, admission);
        response.beforeCommit(this::beforeCommit);
        call.onEnd(this::end);
        if (body != null) {
            body.checkUpload(parts -> read(inbound -> {
                request.parameters().check(parts, admission.route());
                return Mono.empty();
            }));
        }
    }

    /** Decides a filter's stage, and goes on down the chain if the request is admitted. */
    Mono<Void> filter(Stage stage, ServerWebExchange exchange, WebFilterChain chain) {
        return admit(stage, exchange, null, () -> chain.filter(exchange))
                .onErrorResume(e -> isRefusal(e) ? refuse(e, exchange) : Mono.error(e));
    }

    /**
     * Goes {@code onward} if the stage admits the request, and otherwise answers it. Most stages have nothing to wait
     * for, and then add no operators for the response's signals to pass through.
     *
     * @param handler null in a filter's stage
     */
    <T> Mono<T> admit(Stage stage, ServerWebExchange exchange, @Nullable Object handler, Supplier<Mono<T>> onward) {
        return Mono.deferContextual(subscribers -> {
            Mono<Boolean> passes = passesNow(stage, exchange, handler, subscribers);
            if (passes == ADMITTED) {
                return onward.get();
            }
            Mono<Boolean> admitted = passes.flatMap(
                    passed -> passed ? ADMITTED : writeRefusal(exchange).thenReturn(false));
            if (handler == null) {
                admitted = admitted.onErrorResume(
                        e -> refusals.answerAsAHandlers(e, exchange).thenReturn(false));
            }
            return admitted.flatMap(goesOn -> goesOn ? onward.get() : Mono.empty());
        });
    }

    /**
     * Charges for the handler's arguments. A refusal is an error, which stops the handler, and which the filter
     * answers.
     */
    Mono<Decision> admitArguments(@Nullable Object[] values, ServerWebExchange exchange) {
        bind(values);
        return passes(Stage.HANDLER, exchange, null)
                .map(passed -> admission.decision().orThrow())
                .switchIfEmpty(Mono.error(() -> new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS)));
    }

    private synchronized void bind(@Nullable Object[] values) {
        if (!ended) {
            admission.bind(values, request);
        }
    }

    private Mono<Boolean> passes(Stage stage, ServerWebExchange exchange, @Nullable Object handler) {
        return Mono.deferContextual(subscribers -> passesNow(stage, exchange, handler, subscribers));
    }

    /** Begins the stage at once. If that admits the request without a wait, the result is {@link #ADMITTED} itself. */
    private Mono<Boolean> passesNow(
            Stage stage, ServerWebExchange exchange, @Nullable Object handler, ContextView subscribers) {
        request.follow(exchange, stage != Stage.BEFORE_AUTHENTICATION);
        Executor executor = executor();
        return answers.runNow(() -> decide(stage, exchange, handler, executor), executor, subscribers);
    }

    private Mono<Boolean> decided(
            Decision decision, Stage stage, ServerWebExchange exchange, @Nullable Object handler) {
        if (decision == Decision.unlimited()) {
            exchange.getAttributes().remove(RateLimitContext.DECISION_ATTRIBUTE);
        } else {
            exchange.getAttributes().put(RateLimitContext.DECISION_ATTRIBUTE, decision);
        }
        if (!admission.admit(headers())) {
            return Mono.just(false);
        }
        return admission.awaitsUpload() ? passes(stage, exchange, handler) : ADMITTED;
    }

    /** Notes what the application threw, and returns whether it is a refusal that the limiter will answer. */
    boolean isRefusal(Throwable thrown) {
        admission.handlerThrew(thrown);
        return !response.isCommitted()
                && NestedExceptionUtils.getMostSpecificCause(thrown) instanceof RateLimitExceededException;
    }

    private Mono<Void> refuse(Throwable thrown, ServerWebExchange exchange) {
        admission.refuse(((RateLimitExceededException) NestedExceptionUtils.getMostSpecificCause(thrown)).decision());
        return writeRefusal(exchange);
    }

    /**
     * In a task of its own. The Reactor Netty of Boot 3.5 stops reading a connection if a request that had to queue on
     * it is answered before its dispatch returns, and the client's next request then hangs.
     */
    private Mono<Void> writeRefusal(ServerWebExchange exchange) {
        return refusals.write(admission, exchange).subscribeOn(Schedulers.fromExecutor(executor()));
    }

    /** A client can hang up on the event loop while a stage begins on another thread. Cancelling refunds the stage. */
    private synchronized Mono<Boolean> decide(
            Stage stage, ServerWebExchange exchange, @Nullable Object handler, Executor executor) {
        if (ended) {
            return Mono.empty();
        }
        if (handler != null) {
            admission.reach(
                    handler,
                    () -> String.valueOf(exchange.getAttributes().get(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE)),
                    request);
        }
        return budgets.decide(
                watched -> admission.decide(stage, request, watched),
                executor,
                decision -> decided(decision, stage, exchange, handler));
    }

    private Mono<Void> beforeCommit() {
        budgets.tellOfCharges(admission);
        if (!admission.isStale()) {
            beforeResponse();
            return Mono.empty();
        }
        return Mono.fromRunnable(() -> admission.refreshHeaders(headers()))
                .subscribeOn(Schedulers.boundedElastic())
                .publishOn(Schedulers.fromExecutor(executor()))
                .then(Mono.fromRunnable(this::beforeResponse));
    }

    private void beforeResponse() {
        ResponseHeaders headers = headers();
        admission.headers().restore(headers);
        admission.beforeResponse(status(), request, headers);
    }

    private void end() {
        synchronized (this) {
            ended = true;
        }
        boolean answered = response.isCommitted();
        admission.finish(answered ? status() : HttpAdmission.NO_STATUS, request, headers());
        if (!answered) {
            admission.beforeResponse(HttpAdmission.NO_STATUS, request, headers());
        }
        if (body != null) {
            body.deleteParts();
        }
    }

    private int status() {
        HttpStatusCode status = response.getStatusCode();
        return status == null ? HttpStatus.OK.value() : status.value();
    }

    private ResponseHeaders headers() {
        return new ReactiveHeaders(response.getHeaders());
    }
}

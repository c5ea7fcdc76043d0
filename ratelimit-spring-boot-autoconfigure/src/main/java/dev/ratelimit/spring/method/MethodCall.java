package dev.ratelimit.spring.method;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.method.LimitedMethod.Kind;
import dev.ratelimit.spring.policy.Call;
import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;

/** One call of a limited method. */
final class MethodCall implements Call.Target {
    private static final Log LOG = LogFactory.getLog(MethodCall.class);

    final MethodInvocation invocation;
    final Calls calls;
    private final LimitedMethod limited;
    private final MethodLimits limits;

    MethodCall(LimitedMethod limited, MethodLimits limits, MethodInvocation invocation, Calls calls) {
        this.limited = limited;
        this.invocation = invocation;
        this.calls = calls;
        this.limits = limits;
    }

    /** The adapter for what the rest of the proxy returns, if that runs only once it is subscribed to. */
    static @Nullable ReactiveAdapter publisherOf(Method method) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            return PublisherMethods.ofSuspending(method);
        }
        return isFuture(method)
                ? null
                : ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType());
    }

    /**
     * Decides and runs the method on the caller's thread. That holds for one that returns a future too, since its body
     * may need the thread's user, transaction or tenant.
     */
    @Nullable
    Object run() throws Throwable {
        Call call = calls.open(this);
        Decision decision;
        try {
            decision = call.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException(this + ": interrupted while the call waited for its turn");
        }
        if (!decision.allowed()) {
            call.endAs(Ending.REFUNDED);
            return refuse(decision);
        }
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable e) {
            call.end(e);
            throw e;
        }
        if (result instanceof CompletionStage<?> stage) {
            return endAfter(stage, call);
        }
        if (result instanceof Future<?> future && call.decision().hasHolds()) {
            PlainFutures.endAfter(future, call);
        } else {
            call.end(null);
        }
        return result;
    }

    RuntimeException refusal(Decision decision) {
        return limited.kind() == Kind.HTTP_CLIENT
                ? new OutboundLimitException(decision)
                : new RateLimitExceededException(decision);
    }

    /** A request that calls a scheduled method is told of the refusal. */
    boolean skipsWhenRefused() {
        return limited.kind() == Kind.SCHEDULED && calls.requestOnThisThread() == null;
    }

    /** A handler gets here when it runs apart from its request, which has paid for all that needs no arguments. */
    @Override
    public List<KeyedPolicy> policies() {
        return limited.kind() == Kind.HANDLER
                ? limits.policies().stream().filter(limits::needsArguments).toList()
                : limits.policies();
    }

    @Override
    public boolean gives(Key.Part part) {
        return part.kind() == Key.Kind.ARGUMENT;
    }

    @Override
    public @Nullable Caller callerOf(Key.Part part, KeyedPolicy policy) {
        return Objects.requireNonNull(limits.arguments()).caller(part, policy, invocation.getArguments());
    }

    @Override
    public String routeName() {
        return limited.type().getSimpleName() + "." + limited.method().getName();
    }

    @Override
    public long cost() {
        String expression = limits.cost().expression();
        return expression == null
                ? limits.cost().tokens()
                : Objects.requireNonNull(limits.arguments()).cost(expression, invocation.getArguments());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is the method's result.
    private @Nullable Object refuse(Decision decision) {
        if (skipsWhenRefused() && !hasPrimitiveResult()) {
            LOG.debug(this + ": a run is skipped: " + decision);
            return null;
        }
        if (isFuture(limited.method()) && returnsOurFuture()) {
            return CompletableFuture.failedFuture(refusal(decision));
        }
        throw refusal(decision);
    }

    /** The caller gets a future that completes after the call has ended, so that its next call finds the place free. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks cannot fail.
    private Object endAfter(CompletionStage<?> stage, Call call) {
        CompletableFuture<@Nullable Object> ended = new CompletableFuture<>();
        stage.whenComplete((value, thrown) -> {
            call.end(thrown);
            if (thrown == null) {
                ended.complete(value);
            } else {
                ended.completeExceptionally(thrown);
            }
        });
        ended.whenComplete((value, thrown) -> {
            if (ended.isCancelled() && stage instanceof Future<?> work) {
                work.cancel(true);
            }
        });
        return returnsOurFuture() ? ended : stage;
    }

    private boolean returnsOurFuture() {
        return limited.method().getReturnType().isAssignableFrom(CompletableFuture.class);
    }

    private boolean hasPrimitiveResult() {
        Class<?> result = limited.method().getReturnType();
        return result.isPrimitive() && result != void.class;
    }

    private static boolean isFuture(Method method) {
        return CompletionStage.class.isAssignableFrom(method.getReturnType())
                || Future.class.isAssignableFrom(method.getReturnType());
    }

    @Override
    public String toString() {
        return limited.toString();
    }
}

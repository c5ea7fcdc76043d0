package dev.ratelimit.spring.policy;

import dev.ratelimit.Mode;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.Call.Owed;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Works out what the calls of methods, and outgoing calls, owe their policies, and opens their admissions. */
public final class Calls {
    /** One budget gets half of a waiting room, so this lets 10,000 calls queue for it. */
    private static final int MAX_WAITING = 20_000;

    private final Set<String> loggedPolicies = ConcurrentHashMap.newKeySet();
    private final RateLimiter limiter;
    private final CurrentRequest.Finder requests;
    private final Admissions onRequestThreads;
    private final Admissions elsewhere;

    /** {@code maxWaiting} is how many of the server's threads may wait for one budget. */
    public Calls(RateLimiter limiter, CurrentRequest.Finder requests, int maxWaiting) {
        this.limiter = limiter;
        this.requests = requests;
        int threads = (int) Math.min(2L * maxWaiting, MAX_WAITING);
        onRequestThreads = new Admissions(limiter, threads, threads, List.of());
        elsewhere = new Admissions(limiter, MAX_WAITING, MAX_WAITING, List.of());
    }

    public CurrentRequest.@Nullable Blocking requestOnThisThread() {
        return requests.onThisThread();
    }

    /** The admission of a call that waits on this thread. */
    public Call open(Call.Target target) {
        CurrentRequest request = requestOnThisThread();
        return target.open(request == null ? elsewhere : onRequestThreads, owedBy(target, target.policies(), request))
                .of(target);
    }

    /** The admission of a call that waits on no thread. */
    Call open(Call.Target target, List<Owed> owed) {
        return target.open(elsewhere, owed).of(target);
    }

    List<Owed> owedBy(Call.Target target, List<KeyedPolicy> policies, @Nullable CurrentRequest request) {
        return readKeys(target, policies, request, CallKeys::owed);
    }

    /** Reads the call's key for each of the policies that apply to it. */
    <T> List<T> readKeys(
            Call.Target target,
            List<KeyedPolicy> policies,
            @Nullable CurrentRequest request,
            Function<CallKeys, T> reader) {
        List<T> read = new ArrayList<>(policies.size());
        for (int i = 0; i < policies.size(); i++) {
            KeyedPolicy policy = policies.get(i);
            Mode mode = limiter.modeOf(policy.name());
            try {
                if (mode != Mode.OFF
                        && !(request != null && CallKeys.needsRequest(target, policy) && request.isExempt())) {
                    read.add(
                            request == null || policy.policy().isGlobal()
                                    ? reader.apply(new CallKeys(target, policy, null))
                                    : request.withKeys(keys -> reader.apply(new CallKeys(target, policy, keys))));
                }
            } catch (RuntimeException e) {
                if (mode == Mode.ENFORCE) {
                    throw e;
                }
                if (loggedPolicies.add(policy.name())) {
                    LogFactory.getLog(Calls.class)
                            .warn("This call would fail if its policy were enforced. This is logged once.", e);
                }
            }
        }
        return read;
    }
}

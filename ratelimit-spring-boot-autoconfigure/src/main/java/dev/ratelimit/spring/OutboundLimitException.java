package dev.ratelimit.spring;

import dev.ratelimit.Decision;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

/**
 * An outgoing call was not sent, since it would have queued for longer than its max-wait. That is no fault of the
 * inbound caller, so unless the application handles it, the answer is a 503 that says nothing of the partner's budget.
 */
@ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
public final class OutboundLimitException extends RuntimeException {
    private final transient Decision decision;

    /**
     * Also for a refusal that the application got from the limiter itself, before a call that it makes by other means.
     */
    public OutboundLimitException(Decision decision) {
        super("An outgoing call was not sent: " + decision);
        this.decision = decision;
    }

    /** The refusal, with its policy and the time until a call could go. */
    public Decision decision() {
        return decision;
    }
}

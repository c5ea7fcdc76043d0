package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.policy.InvalidSettingException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Reports a faulty setting in a few lines, in place of a stack trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class InvalidSettingFailureAnalyzer extends AbstractFailureAnalyzer<InvalidSettingException> {
    @Override
    protected FailureAnalysis analyze(Throwable rootFailure, InvalidSettingException cause) {
        return new FailureAnalysis(
                "The rate limits cannot be enforced as they are written.%n%n    %s%n    %s"
                        .formatted(cause.where(), cause.problem()),
                "Correct it as described, or set ratelimit.enabled=false to start without limits.",
                cause);
    }
}

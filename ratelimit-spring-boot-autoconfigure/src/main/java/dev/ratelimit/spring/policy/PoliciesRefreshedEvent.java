package dev.ratelimit.spring.policy;

import org.springframework.context.ApplicationEvent;

/** Published when a changed configuration has come into force. */
@SuppressWarnings("serial")
public final class PoliciesRefreshedEvent extends ApplicationEvent {
    public PoliciesRefreshedEvent(CurrentPolicies source) {
        super(source);
    }
}

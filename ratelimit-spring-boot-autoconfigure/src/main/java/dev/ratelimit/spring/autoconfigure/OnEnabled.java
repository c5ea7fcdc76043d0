package dev.ratelimit.spring.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Reads {@code ratelimit.enabled} as binding does. A property condition would take "yes" or a typo for off. */
final class OnEnabled extends SpringBootCondition {
    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        boolean enabled = Binder.get(context.getEnvironment())
                .bind("ratelimit.enabled", Boolean.class)
                .orElseGet(() -> true);
        return new ConditionOutcome(enabled, "ratelimit.enabled is " + enabled);
    }
}

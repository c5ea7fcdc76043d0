package dev.ratelimit.spring.http;

import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.pattern.PathPattern;

/** Tells the server's meters and traces about a refusal. */
public final class RefusalObservations {
    private RefusalObservations() {}

    /**
     * A request that is refused in a filter has reached no handler, so its route is still unknown to the observation.
     */
    public static void describe(
            HttpAdmission admission,
            Observation.Context observation,
            @Nullable String knownPattern,
            Consumer<String> setPattern) {
        PathPattern pattern = admission.route().pattern();
        if (knownPattern == null && pattern != null) {
            setPattern.accept(pattern.getPatternString());
        }
        // As a low-cardinality key it would give one meter two sets of tags, which Prometheus refuses.
        String policy =
                Objects.requireNonNull(admission.decision().budget()).policy().name();
        observation.addHighCardinalityKeyValue(KeyValue.of("ratelimit.policy", policy));
    }
}

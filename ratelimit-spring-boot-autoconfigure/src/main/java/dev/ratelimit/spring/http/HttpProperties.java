package dev.ratelimit.spring.http;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code ratelimit.*} properties that are used as they were written. */
public interface HttpProperties {
    List<? extends PathCost> costs();

    Exempted exempt();

    HeaderStyle headers();

    BodyStyle body();

    boolean retryJitter();

    interface PathCost {
        List<String> paths();

        @Nullable
        String cost();
    }

    interface Exempted {
        List<String> paths();

        List<String> users();
    }
}

package dev.ratelimit.spring.http;

import dev.ratelimit.spring.policy.Users;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;

/** The 4xx status that an exception stands for, whatever the application then answers. */
final class ThrownStatus {
    private ThrownStatus() {}

    /** Zero if neither the exception nor a cause of it is the client's error. */
    static int of(Throwable thrown) {
        return Users.causes(thrown)
                .mapToInt(ThrownStatus::stated)
                .filter(status -> status >= 400 && status < 500)
                .findFirst()
                .orElse(0);
    }

    private static int stated(Throwable thrown) {
        if (thrown instanceof ErrorResponse error) {
            return error.getStatusCode().value();
        }
        ResponseStatus stated = AnnotatedElementUtils.findMergedAnnotation(thrown.getClass(), ResponseStatus.class);
        return stated != null ? stated.code().value() : Users.isAccessDenied(thrown) ? 403 : 0;
    }
}

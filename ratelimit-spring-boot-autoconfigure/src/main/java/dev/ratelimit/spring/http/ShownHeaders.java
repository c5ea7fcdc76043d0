package dev.ratelimit.spring.http;

import dev.ratelimit.Decision;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.util.StringUtils;

/** The limit headers on one admitted request's response, from its first stage until it is sent. */
public final class ShownHeaders {
    private final LimitHeaders headers;
    private Decision decided = Decision.unlimited();
    private Decision shown = Decision.unlimited();
    private boolean showsLimit;

    ShownHeaders(LimitHeaders headers) {
        this.headers = headers;
    }

    /** Whether the application must not set this header, since it would be taken for one of the limiter's. */
    public boolean owns(String name) {
        return showsLimit && headers.owns(name);
    }

    /** Writes the headers that it {@link #owns} again, where the application may have changed or removed them. */
    public void restore(ResponseHeaders response) {
        replace(() -> shown, response);
    }

    void afterStage(Decision decision, ResponseHeaders response) {
        if (decision != decided) {
            decided = decision;
            show(decision, response);
            if (!decision.delay().isZero()) {
                response.add(
                        "Server-Timing",
                        "ratelimit;dur=" + decision.delay().plusNanos(999_999).toMillis());
            }
        }
    }

    void replace(Supplier<Decision> current, ResponseHeaders response) {
        if (showsLimit) {
            headers.clear(response);
            show(current.get(), response);
        }
    }

    /** A refusal's headers are {@link Rejections}' to write, and a {@code RejectionWriter} may change them. */
    void refused() {
        showsLimit = false;
    }

    void beforeResponse(Decision decision, InboundRequest request, ResponseHeaders response) {
        if (showsLimit && isShared(response, request)) {
            headers.clear(response);
        }
        if (request.header(HttpHeaders.ORIGIN) != null && decision.budget() != null) {
            headers.expose(response);
        }
    }

    private void show(Decision decision, ResponseHeaders response) {
        boolean showed = showsLimit;
        shown = decision;
        showsLimit = headers.write(decision, true, response);
        if (showed && !showsLimit) {
            headers.clear(response);
        }
    }

    /** Whether a shared cache may give the response to other callers, by RFC 9111. */
    private static boolean isShared(ResponseHeaders response, InboundRequest request) {
        Collection<String> lines = response.get(HttpHeaders.CACHE_CONTROL);
        if (lines.isEmpty()) {
            return false;
        }
        List<String> directives = List.of(
                StringUtils.tokenizeToStringArray(String.join(",", lines).toLowerCase(Locale.ROOT), ","));
        return !directives.contains("private")
                && !directives.contains("no-store")
                && directives.stream()
                        .anyMatch(directive -> directive.equals("public")
                                || directive.startsWith("s-maxage=")
                                || (directive.startsWith("max-age=")
                                        && !directive.equals("max-age=0")
                                        && request.header(HttpHeaders.AUTHORIZATION) == null));
    }
}

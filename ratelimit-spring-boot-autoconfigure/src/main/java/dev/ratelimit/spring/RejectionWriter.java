package dev.ratelimit.spring;

import dev.ratelimit.Decision;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** A bean of this type writes the body of every refusal, in place of {@code ratelimit.body}. */
@FunctionalInterface
public interface RejectionWriter {
    /**
     * Sets the content type and writes the body. The status (429, or 503 in an outage) and the headers are set already.
     * Do not call {@code sendError}: the error page may need a login, and would then answer 401.
     */
    void write(HttpServletRequest request, HttpServletResponse response, Decision decision) throws IOException;
}

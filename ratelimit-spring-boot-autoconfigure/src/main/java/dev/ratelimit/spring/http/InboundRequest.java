package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.policy.MethodLimits;
import java.security.Principal;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;

/**
 * An HTTP request, on any web stack. Answers are given at once. Where one has yet to arrive, WebFlux's adapter throws
 * an Error and runs the stage again later, so whatever precedes a question in a stage must be safe to repeat.
 */
public interface InboundRequest {
    String method();

    /** The path as it was sent, or as a forward has rewritten it. */
    String uri();

    /** The header's first line. */
    @Nullable
    String header(String name);

    Collection<String> headerNames();

    SocketPeer peer();

    boolean hasQuery();

    /** Whether the client is known to have gone. It is polled during a wait, for a server that cancels nothing. */
    default boolean hasHungUp() {
        return false;
    }

    /** The route to the handler that the request has {@code reached}, or to the one foreseen if that is null. */
    Route route(Routes routes, @Nullable MethodLimits reached);

    /** The first value in the query or the form. If the server cannot read them, this throws what it does. */
    @Nullable
    String parameter(String name);

    Collection<String> parameterNames(boolean withUpload);

    /** The first part with this name as text, or null if there is none or the body is no upload. */
    @Nullable
    String part(String name);

    /** Whether finding the parameter means reading a multipart body. */
    boolean isInUpload(String parameter);

    /** A variable of the handler that was reached. */
    @Nullable
    String pathVariable(String name);

    /** The signed-in user. Before authentication, only the server or a session can know it. */
    @Nullable
    Principal user(boolean afterAuthentication);

    boolean isUserInRole(String role);

    @Nullable
    Caller resolveCaller(String bean);

    long resolveCost(String bean);

    /** Whether the body is a form or an upload, and so may hold parameters. */
    default boolean hasFormBody() {
        return isFormOrUpload(header(HttpHeaders.CONTENT_TYPE));
    }

    static boolean isFormOrUpload(@Nullable String contentType) {
        return StringUtils.startsWithIgnoreCase(contentType, "multipart/")
                || StringUtils.startsWithIgnoreCase(contentType, MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    default boolean isUpload() {
        return StringUtils.startsWithIgnoreCase(header(HttpHeaders.CONTENT_TYPE), "multipart/");
    }

    default boolean hasBody() {
        String length = header(HttpHeaders.CONTENT_LENGTH);
        return (length != null && !length.equals("0")) || header(HttpHeaders.TRANSFER_ENCODING) != null;
    }
}

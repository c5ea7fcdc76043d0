package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.Forms;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.util.WebUtils;

/**
 * A request that the limiter and the application's resolvers can read without changing what the application sees. The
 * server's own {@code getParameter} uses up a form's body, and Tomcat's reports a malformed query only once. While it
 * is {@linkplain #guard guarded}, this keeps the body and that exception. What the limiter never asks for is left
 * alone.
 */
final class GuardedRequest extends HttpServletRequestWrapper {
    private final HttpServletResponse response;
    private final int maxBytes;
    private Map<String, List<String>> fields = Map.of();
    private boolean guarded;
    private boolean touched;
    private byte @Nullable [] bytes;
    private @Nullable ReplayedBody body;
    private @Nullable BufferedReader reader;
    private @Nullable HttpStatusCode bodyFault;

    /** What the server threw when the limiter asked for a parameter. */
    private @Nullable RuntimeException parameterFault;

    /** What the server would throw for the form. Clients label raw bodies as forms, so only the application gets it. */
    private @Nullable RuntimeException formFault;

    GuardedRequest(HttpServletRequest request, HttpServletResponse response, int maxBytes) {
        super(request);
        this.response = response;
        this.maxBytes = maxBytes;
    }

    static @Nullable GuardedRequest in(HttpServletRequest request) {
        return WebUtils.getNativeRequest(request, GuardedRequest.class);
    }

    static boolean isMultipart(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getContentType(), "multipart/");
    }

    /** The parameters of the URL alone, found without a look at the body. */
    static MultiValueMap<String, String> query(HttpServletRequest request) {
        return Forms.decode(Objects.requireNonNullElse(request.getQueryString(), ""), StandardCharsets.UTF_8);
    }

    boolean isFormPost() {
        return StringUtils.startsWithIgnoreCase(getContentType(), MediaType.APPLICATION_FORM_URLENCODED_VALUE)
                && getMethod().equals("POST");
    }

    /** Call before the limiter reads the request, and {@link #release} afterwards. */
    void guard() {
        guarded = true;
    }

    /** Returns the status to answer with if the body could not be read whole. */
    @Nullable
    HttpStatusCode release() {
        guarded = false;
        return bodyFault;
    }

    /** Whether the application needs this request in place of the server's. */
    boolean keepsAnything() {
        return body != null || parameterFault != null;
    }

    /** For when the application cannot be given this request. */
    void requireNothingKept() {
        if (parameterFault != null) {
            throw parameterFault;
        }
        if (body != null) {
            throw new IllegalStateException(
                    "A rate limit resolver has read the request's body, which the handler now lacks");
        }
    }

    /** Lets the next reader start at the beginning of the body. */
    void rewind() {
        body = bytes == null ? null : new ReplayedBody(bytes);
        reader = null;
    }

    @Override
    public @Nullable String getParameter(String name) {
        String fromUrl = fromServer(() -> super.getParameter(name));
        return fromUrl == null && fields.containsKey(name) ? fields.get(name).get(0) : fromUrl;
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        String[] fromUrl = fromServer(() -> super.getParameterValues(name));
        return fields.containsKey(name)
                ? StringUtils.concatenateStringArrays(fromUrl, fields.get(name).toArray(String[]::new))
                : fromUrl;
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        Map<String, String[]> all = new LinkedHashMap<>(fromServer(super::getParameterMap));
        fields.keySet().forEach(name -> all.put(name, getParameterValues(name)));
        return Collections.unmodifiableMap(all);
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(getParameterMap().keySet());
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        keepBodyFromResolver();
        return body == null ? super.getInputStream() : body;
    }

    @Override
    public BufferedReader getReader() throws IOException {
        keepBodyFromResolver();
        if (body != null && reader == null) {
            reader = new BufferedReader(new InputStreamReader(body, charset()));
        }
        return reader == null ? super.getReader() : reader;
    }

    /** The server would go on with its own request, which lacks what this one keeps. */
    @Override
    public AsyncContext startAsync() {
        return keepsAnything() ? startAsync(this, response) : super.startAsync();
    }

    void keepBody() {
        if (touched) {
            return;
        }
        touched = true;
        try {
            byte[] read = super.getInputStream().readNBytes(maxBytes + 1);
            String form = isFormPost() ? new String(read, charset()) : "";
            if (read.length > maxBytes || Forms.hasTooManyFields(form)) {
                bodyFault = HttpStatusCode.valueOf(HttpServletResponse.SC_REQUEST_ENTITY_TOO_LARGE);
                return;
            }
            bytes = read;
            rewind();
            if (!form.isEmpty()) {
                fields = Forms.decode(form, charset());
                formFault = TomcatAccess.faultInForm(this, read, charset());
            }
        } catch (IllegalStateException alreadyRead) {
            // An earlier filter took the reader, so the server has no fields to give either.
        } catch (IOException | IllegalArgumentException brokenBodyOrUnknownCharset) {
            bodyFault = HttpStatus.BAD_REQUEST;
        }
    }

    private void keepBodyFromResolver() throws IOException {
        if (!guarded || (!touched && isKeptByApplication())) {
            return;
        }
        if (isMultipart(this)) {
            throw new IllegalStateException(
                    "A rate limit resolver must not read an upload's body, which the handler would then lack; use getParameter or getPart");
        }
        keepBody();
        if (bodyFault != null) {
            throw new ResponseStatusException(bodyFault, Forms.UNREADABLE_BODY);
        }
    }

    /** An application's wrapper that gives a new stream each time keeps the body itself. */
    private boolean isKeptByApplication() throws IOException {
        ServletInputStream first = super.getInputStream();
        return !first.equals(super.getInputStream());
    }

    private <T extends @Nullable Object> T fromServer(Supplier<T> parameters) {
        if (guarded && isFormPost()) {
            keepBody();
        }
        RuntimeException fault = parameterFault != null || guarded ? parameterFault : formFault;
        if (fault != null) {
            throw fault;
        }
        try {
            return parameters.get();
        } catch (RuntimeException e) {
            parameterFault = guarded ? e : null;
            throw e;
        }
    }

    private Charset charset() {
        String name = getCharacterEncoding();
        return name == null ? StandardCharsets.UTF_8 : Charset.forName(name);
    }
}

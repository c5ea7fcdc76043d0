package dev.ratelimit.spring.servlet;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.util.WebUtils;

/**
 * A form POST whose parameters can be read without using up its body, which the server's own {@code getParameter} does.
 * A handler that checks a signature over the raw body still gets every byte. It reads the body only while it is
 * {@linkplain #guard guarded}, so a form that the limiter never asks about is left to the server.
 */
final class FormRequest extends HttpServletRequestWrapper {
    private static final int MAX_PARAMETERS = 10_000;

    private final HttpServletResponse response;
    private final int maxBytes;
    private MultiValueMap<String, String> fields = new LinkedMultiValueMap<>();
    private boolean guarded;
    private boolean touched;
    private @Nullable ReplayedBody body;
    private @Nullable BufferedReader reader;
    private @Nullable HttpStatusCode fault;

    private FormRequest(HttpServletRequest request, HttpServletResponse response, int maxBytes) {
        super(request);
        this.response = response;
        this.maxBytes = maxBytes;
    }

    static HttpServletRequest protect(HttpServletRequest request, HttpServletResponse response, int maxBytes) {
        return isForm(request)
                        && request.getMethod().equals("POST")
                        && WebUtils.getNativeRequest(request, FormRequest.class) == null
                ? new FormRequest(request, response, maxBytes)
                : request;
    }

    static boolean isForm(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getContentType(), MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    static boolean isMultipart(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getContentType(), "multipart/");
    }

    /** A parameter of the URL alone, found without a look at the body. */
    static @Nullable String queryParameter(HttpServletRequest request, String name) {
        String query = request.getQueryString();
        return query == null ? null : decode(query, StandardCharsets.UTF_8).getFirst(name);
    }

    /** Call before the limiter may ask for a parameter, and {@link #release} afterwards. */
    FormRequest guard() {
        guarded = true;
        return this;
    }

    /** Returns the status to answer with if the body could not be read whole, so that its fields are unknown. */
    @Nullable
    HttpStatusCode release() {
        guarded = false;
        return fault;
    }

    /** The request to pass on: the server's own, unless its body now lives here. */
    HttpServletRequest onward() {
        return body == null ? (HttpServletRequest) getRequest() : this;
    }

    @Override
    public @Nullable String getParameter(String name) {
        readBody();
        String fromUrl = super.getParameter(name);
        return fromUrl == null ? fields.getFirst(name) : fromUrl;
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        readBody();
        List<String> fromBody = fields.get(name);
        return StringUtils.concatenateStringArrays(
                super.getParameterValues(name), fromBody == null ? null : fromBody.toArray(String[]::new));
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        readBody();
        if (fields.isEmpty()) {
            return super.getParameterMap();
        }
        Map<String, String[]> all = new LinkedHashMap<>(super.getParameterMap());
        fields.keySet().forEach(name -> all.put(name, getParameterValues(name)));
        return Collections.unmodifiableMap(all);
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(getParameterMap().keySet());
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        return body == null ? super.getInputStream() : body;
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (body != null && reader == null) {
            reader = new BufferedReader(new InputStreamReader(body, charset()));
        }
        return reader == null ? super.getReader() : reader;
    }

    /** The server would go on with its own request, which has neither body nor fields left. */
    @Override
    public AsyncContext startAsync() {
        return body == null ? super.startAsync() : startAsync(this, response);
    }

    private void readBody() {
        if (touched || !guarded) {
            return;
        }
        touched = true;
        try {
            byte[] bytes = super.getInputStream().readNBytes(maxBytes + 1);
            String text = new String(bytes, charset());
            if (bytes.length > maxBytes || StringUtils.countOccurrencesOf(text, "&") >= MAX_PARAMETERS) {
                fault = HttpStatusCode.valueOf(HttpServletResponse.SC_REQUEST_ENTITY_TOO_LARGE);
            } else {
                body = new ReplayedBody(bytes);
                fields = decode(text, charset());
            }
        } catch (IllegalStateException alreadyRead) {
            // An earlier filter took the reader, so the server has no fields to give either.
        } catch (IOException | IllegalArgumentException brokenBodyOrUnknownCharset) {
            fault = HttpStatus.BAD_REQUEST;
        }
    }

    private Charset charset() {
        String name = getCharacterEncoding();
        return name == null ? StandardCharsets.UTF_8 : Charset.forName(name);
    }

    private static MultiValueMap<String, String> decode(String text, Charset charset) {
        MultiValueMap<String, String> decoded = new LinkedMultiValueMap<>();
        for (String pair : StringUtils.tokenizeToStringArray(text, "&", false, true)) {
            String[] nameAndValue = pair.split("=", 2);
            try {
                decoded.add(
                        URLDecoder.decode(nameAndValue[0], charset),
                        nameAndValue.length == 1 ? "" : URLDecoder.decode(nameAndValue[1], charset));
            } catch (IllegalArgumentException brokenEscape) {
                // No parameter. Clients label raw bodies as forms, and a handler may want those bytes.
            }
        }
        return decoded;
    }

    private static final class ReplayedBody extends ServletInputStream {
        private final ByteArrayInputStream bytes;

        ReplayedBody(byte[] bytes) {
            this.bytes = new ByteArrayInputStream(bytes);
        }

        @Override
        public int read() {
            return bytes.read();
        }

        @Override
        public int read(byte[] buffer, int offset, int length) {
            return bytes.read(buffer, offset, length);
        }

        @Override
        public boolean isFinished() {
            return bytes.available() == 0;
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            try {
                listener.onDataAvailable();
                listener.onAllDataRead();
            } catch (IOException e) {
                listener.onError(e);
            }
        }
    }
}

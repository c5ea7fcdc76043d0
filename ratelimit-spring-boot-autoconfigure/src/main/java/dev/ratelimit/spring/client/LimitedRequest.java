package dev.ratelimit.spring.client;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** A request that waits for its turn when it is executed. It streams its body if the real request does. */
class LimitedRequest implements ClientHttpRequest {
    private final ClientHttpRequest request;
    private final URI written;
    private final OutgoingLimits limits;

    private LimitedRequest(ClientHttpRequest request, URI written, OutgoingLimits limits) {
        this.request = request;
        this.written = written;
        this.limits = limits;
    }

    /** @param written the URL before any interceptor changed it */
    static ClientHttpRequest of(ClientHttpRequest request, URI written, OutgoingLimits limits) {
        // One client may have been given another's factory.
        if (request instanceof LimitedRequest) {
            return request;
        }
        return request instanceof StreamingHttpOutputMessage
                ? new Streaming(request, written, limits)
                : new LimitedRequest(request, written, limits);
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        OutgoingRequest outgoing = limits.match(getMethod(), getURI(), written, getHeaders());
        return outgoing == null ? request.execute() : BlockingCalls.send(limits.calls(), outgoing, request::execute);
    }

    @Override
    public HttpMethod getMethod() {
        return request.getMethod();
    }

    @Override
    public URI getURI() {
        return request.getURI();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return request.getAttributes();
    }

    @Override
    public HttpHeaders getHeaders() {
        return request.getHeaders();
    }

    @Override
    public OutputStream getBody() throws IOException {
        return request.getBody();
    }

    private static final class Streaming extends LimitedRequest implements StreamingHttpOutputMessage {
        Streaming(ClientHttpRequest request, URI written, OutgoingLimits limits) {
            super(request, written, limits);
        }

        @Override
        public void setBody(Body body) {
            ((StreamingHttpOutputMessage) super.request).setBody(body);
        }
    }
}

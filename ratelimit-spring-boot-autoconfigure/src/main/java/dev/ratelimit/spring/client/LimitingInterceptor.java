package dev.ratelimit.spring.client;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.OutboundLimitException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/** Limits the calls of a {@code RestClient} or {@code RestTemplate}, which wait on their own threads. */
record LimitingInterceptor(OutgoingLimits limits) implements ClientHttpRequestInterceptor {
    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        OutgoingRequest outgoing = limits.match(request.getMethod(), request.getURI(), request.getHeaders());
        if (outgoing == null) {
            return execution.execute(request, body);
        }
        OutgoingCall call = (OutgoingCall) limits.calls().open(outgoing);
        admit(call);
        try {
            ClientHttpResponse response = execution.execute(request, body);
            return new EndingResponse(response, call, call.answered(response.getStatusCode(), response.getHeaders()));
        } catch (IOException | RuntimeException e) {
            call.end(e);
            throw e;
        }
    }

    private static void admit(OutgoingCall call) throws InterruptedIOException {
        try {
            Decision decision = call.await();
            if (!decision.allowed()) {
                throw new OutboundLimitException(decision);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while the call waited for its turn");
        }
    }

    /** A call keeps its place under a concurrency limit until its body has been read. */
    private record EndingResponse(ClientHttpResponse response, OutgoingCall call, Ending ending)
            implements ClientHttpResponse {
        @Override
        public HttpStatusCode getStatusCode() throws IOException {
            return response.getStatusCode();
        }

        @Override
        public String getStatusText() throws IOException {
            return response.getStatusText();
        }

        @Override
        public HttpHeaders getHeaders() {
            return response.getHeaders();
        }

        @Override
        public InputStream getBody() throws IOException {
            return response.getBody();
        }

        @Override
        public void close() {
            try {
                response.close();
            } finally {
                call.endAs(ending);
            }
        }
    }
}

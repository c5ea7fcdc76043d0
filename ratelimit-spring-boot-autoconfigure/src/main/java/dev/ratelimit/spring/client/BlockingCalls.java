package dev.ratelimit.spring.client;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.policy.Calls;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** Sends the limited calls of a {@code RestClient} or {@code RestTemplate}, which wait on their own threads. */
final class BlockingCalls {
    interface Exchange {
        ClientHttpResponse execute() throws IOException;
    }

    private BlockingCalls() {}

    static ClientHttpResponse send(Calls calls, OutgoingRequest request, Exchange exchange) throws IOException {
        OutgoingCall call = (OutgoingCall) calls.open(request);
        admit(call);
        ClientHttpResponse response = null;
        try {
            response = exchange.execute();
            Ending ending = call.answered(response.getStatusCode(), response.getHeaders());
            if (call.decision().hasHolds()) {
                return new EndingResponse(response, call, ending);
            }
            call.endAs(ending);
            return response;
        } catch (Throwable e) {
            call.end(e);
            if (response != null) {
                response.close();
            }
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

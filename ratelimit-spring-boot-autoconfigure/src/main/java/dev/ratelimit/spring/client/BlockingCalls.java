package dev.ratelimit.spring.client;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.OutboundLimitException;
import dev.ratelimit.spring.policy.Calls;
import java.io.FilterInputStream;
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

    private static final ThreadLocal<Boolean> SENDING = ThreadLocal.withInitial(() -> false);

    private BlockingCalls() {}

    /** Whether this thread is in the middle of a limited call. */
    static boolean isSending() {
        return SENDING.get();
    }

    static ClientHttpResponse send(Calls calls, OutgoingRequest request, Exchange exchange) throws IOException {
        OutgoingCall call = (OutgoingCall) calls.open(request);
        admit(call);
        ClientHttpResponse response = null;
        boolean wasSending = isSending();
        try {
            SENDING.set(true);
            response = exchange.execute();
            Ending ending = call.answered(response.getStatusCode(), response.getHeaders());
            if (call.lastsThroughBody(response.getStatusCode())) {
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
        } finally {
            SENDING.set(wasSending);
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

    /** A call keeps its permit under a concurrency limit until its body has been read or closed. */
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
            return new FilterInputStream(response.getBody()) {
                @Override
                public int read() throws IOException {
                    return endIfLast(in.read());
                }

                @Override
                public int read(byte[] buffer, int offset, int length) throws IOException {
                    return endIfLast(in.read(buffer, offset, length));
                }

                @Override
                public void close() throws IOException {
                    try {
                        in.close();
                    } finally {
                        call.endAs(ending);
                    }
                }
            };
        }

        private int endIfLast(int read) {
            if (read < 0) {
                call.endAs(ending);
            }
            return read;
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

package dev.ratelimit.spring.client;

import java.io.IOException;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;

/**
 * Marks a blocking client as limited, and is copied to the clients that are derived from it. It runs only in those that
 * have no {@link LimitingRequestFactory}.
 */
record LimitingInterceptor(OutgoingLimits limits) implements ClientHttpRequestInterceptor {
    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        OutgoingRequest outgoing = limits.match(request.getMethod(), request.getURI(), request.getHeaders());
        return outgoing == null
                ? execution.execute(request, body)
                : BlockingCalls.send(limits.calls(), outgoing, () -> execution.execute(request, body));
    }
}

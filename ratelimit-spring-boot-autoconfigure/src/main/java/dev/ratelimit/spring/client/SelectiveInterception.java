package dev.ratelimit.spring.client;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/**
 * Spring buffers every request body of a client that has an interceptor. Where ours is the only one, this lets the
 * calls that no policy covers go round it, so that they stream.
 *
 * <p>It takes the place of the intercepting factory that a client keeps in a private field. Wrapping the client's own
 * factory needs no reflection, but the limits would be lost in silence when the application sets another.
 */
final class SelectiveInterception extends InterceptingClientHttpRequestFactory {
    private static final String FIELD = "interceptingRequestFactory";

    private final List<ClientHttpRequestInterceptor> interceptors;

    private SelectiveInterception(ClientHttpRequestFactory plain, List<ClientHttpRequestInterceptor> interceptors) {
        super(plain, interceptors);
        this.interceptors = interceptors;
    }

    @SuppressWarnings("unchecked") // The field's type.
    static void install(RestClient client) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        if (fields.isWritableProperty(FIELD)
                && !buffersOnPurpose(fields)
                && fields.getPropertyValue("interceptors") instanceof List<?> interceptors
                && fields.getPropertyValue("clientRequestFactory") instanceof ClientHttpRequestFactory plain) {
            fields.setPropertyValue(
                    FIELD, new SelectiveInterception(plain, (List<ClientHttpRequestInterceptor>) interceptors));
        }
    }

    /** A template can be changed after it is built, so this waits for its first call, as Spring does. */
    @SuppressWarnings("removal") // Applications still use RestTemplate.
    static void install(RestTemplate template) {
        DirectFieldAccessor fields = new DirectFieldAccessor(template);
        if (fields.isWritableProperty(FIELD)
                && template.getRequestFactory() instanceof InterceptingClientHttpRequestFactory springs) {
            fields.setPropertyValue(FIELD, new InterceptingClientHttpRequestFactory(springs.getDelegate(), List.of()) {
                @Override
                protected ClientHttpRequest createRequest(URI url, HttpMethod method, ClientHttpRequestFactory plain) {
                    synchronized (fields) {
                        fields.setPropertyValue(
                                FIELD,
                                buffersOnPurpose(fields)
                                        ? null
                                        : new SelectiveInterception(plain, template.getInterceptors()));
                    }
                    return create(template.getRequestFactory(), url, method);
                }
            });
        }
    }

    @Override
    protected ClientHttpRequest createRequest(URI url, HttpMethod method, ClientHttpRequestFactory plain) {
        boolean hasNoWork = interceptors.size() == 1
                && interceptors.get(0) instanceof LimitingInterceptor ours
                && !ours.limits().cover(method, url);
        return hasNoWork ? create(plain, url, method) : super.createRequest(url, method, plain);
    }

    /** Only Spring 7 has this setting. */
    private static boolean buffersOnPurpose(DirectFieldAccessor fields) {
        return fields.isReadableProperty("bufferingPredicate") && fields.getPropertyValue("bufferingPredicate") != null;
    }

    /** The method that is overridden declares no IOException, but its callers expect one. */
    private static ClientHttpRequest create(ClientHttpRequestFactory factory, URI url, HttpMethod method) {
        try {
            return factory.createRequest(url, method);
        } catch (IOException e) {
            throw SelectiveInterception.<RuntimeException>undeclared(e);
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Exception> RuntimeException undeclared(IOException thrown) throws T {
        throw (T) thrown;
    }
}

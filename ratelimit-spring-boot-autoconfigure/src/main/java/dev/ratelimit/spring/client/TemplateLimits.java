package dev.ratelimit.spring.client;

import java.net.URI;
import java.util.List;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInitializer;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.web.client.RestTemplate;

/**
 * Keeps a {@link LimitingRequestFactory} in a template, whose factory and interceptors the application may replace at
 * any time. The call that finds it gone puts it back, and is itself limited by the interceptor.
 */
@SuppressWarnings("removal") // Applications still use RestTemplate.
final class TemplateLimits implements ClientHttpRequestInitializer {
    private final RestTemplate template;
    private final OutgoingLimits limits;

    private TemplateLimits(RestTemplate template, OutgoingLimits limits) {
        this.template = template;
        this.limits = limits;
    }

    static void install(RestTemplate template, OutgoingLimits limits) {
        TemplateLimits ours = new TemplateLimits(template, limits);
        ClientCustomizer.addOnce(template.getClientHttpRequestInitializers(), ours);
        ours.restore();
    }

    @Override
    public void initialize(ClientHttpRequest request) {
        if (!(template.getRequestFactory() instanceof Factory)) {
            restore();
        }
    }

    /** Other threads may be reading the interceptors once one has got past this, so they are changed only once. */
    private synchronized void restore() {
        List<ClientHttpRequestInterceptor> interceptors = template.getInterceptors();
        if (interceptors.isEmpty() || !(interceptors.get(interceptors.size() - 1) instanceof LimitingInterceptor)) {
            interceptors.removeIf(LimitingInterceptor.class::isInstance);
            interceptors.add(new LimitingInterceptor(limits));
        }
        DirectFieldAccessor fields = new DirectFieldAccessor(template);
        if (fields.isWritableProperty(LimitingRequestFactory.FIELD)
                && template.getRequestFactory() instanceof InterceptingClientHttpRequestFactory current) {
            fields.setPropertyValue(LimitingRequestFactory.FIELD, new Factory(current.getDelegate()));
        }
    }

    private final class Factory extends LimitingRequestFactory {
        Factory(ClientHttpRequestFactory plain) {
            super(template, plain, template.getInterceptors(), limits);
        }

        /** If the application has wrapped this in a new factory, the interceptors and the limits come before that. */
        @Override
        protected ClientHttpRequest createRequest(URI url, HttpMethod method, ClientHttpRequestFactory plain) {
            return template.getRequestFactory() instanceof InterceptingClientHttpRequestFactory current
                            && !current.getDelegate().equals(plain)
                    ? create(plain, url, method)
                    : super.createRequest(url, method, plain);
        }
    }
}

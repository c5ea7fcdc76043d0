package dev.ratelimit.spring.client;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;

/**
 * Limits a blocking client's requests as they are sent, behind all of its interceptors. An interceptor cannot do that
 * well: it makes Spring buffer every request body, and it misses the retries of the interceptors after it, and on
 * Spring 6 of those before it too.
 *
 * <p>This takes the place of the intercepting factory that a client keeps in a private field, and leaves out the {@link
 * LimitingInterceptor}. Wrapping the client's own factory needs no reflection, but the limits would be lost in silence
 * when the application sets another.
 */
class LimitingRequestFactory extends InterceptingClientHttpRequestFactory {
    static final String FIELD = "interceptingRequestFactory";

    private final Object client;
    private final List<ClientHttpRequestInterceptor> interceptors;
    private final OutgoingLimits limits;

    /** Only Spring 7 has this setting. */
    private final @Nullable Field bufferingPredicate;

    /** @param interceptors the client's own list, which may yet change */
    LimitingRequestFactory(
            Object client,
            ClientHttpRequestFactory plain,
            List<ClientHttpRequestInterceptor> interceptors,
            OutgoingLimits limits) {
        super(plain, interceptors);
        this.client = client;
        this.interceptors = interceptors;
        this.limits = limits;
        bufferingPredicate = ReflectionUtils.findField(client.getClass(), "bufferingPredicate");
        if (bufferingPredicate != null) {
            ReflectionUtils.makeAccessible(bufferingPredicate);
        }
    }

    /** Leaves a client alone unless it has the limiting interceptor. */
    @SuppressWarnings("unchecked") // The field's type.
    static void install(RestClient client) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        if (fields.isWritableProperty(FIELD)
                && fields.getPropertyValue("interceptors") instanceof List<?> interceptors
                && fields.getPropertyValue("clientRequestFactory") instanceof ClientHttpRequestFactory plain) {
            for (Object interceptor : interceptors) {
                if (interceptor instanceof LimitingInterceptor ours) {
                    fields.setPropertyValue(
                            FIELD,
                            new LimitingRequestFactory(
                                    client, plain, (List<ClientHttpRequestInterceptor>) interceptors, ours.limits()));
                }
            }
        }
    }

    @Override
    @SuppressWarnings("unchecked") // The field's type.
    protected ClientHttpRequest createRequest(URI written, HttpMethod method, ClientHttpRequestFactory plain) {
        ClientHttpRequestFactory factory =
                (sent, sentMethod) -> LimitedRequest.of(plain.createRequest(sent, sentMethod), written, limits);
        if (bufferingPredicate != null
                && ReflectionUtils.getField(bufferingPredicate, client) instanceof BiPredicate<?, ?> buffers) {
            factory = new BufferingClientHttpRequestFactory(factory, (BiPredicate<URI, HttpMethod>) buffers);
        }
        List<ClientHttpRequestInterceptor> others = new ArrayList<>();
        for (ClientHttpRequestInterceptor interceptor : interceptors) {
            if (!(interceptor instanceof LimitingInterceptor)) {
                others.add(interceptor);
            }
        }
        return create(
                others.isEmpty() ? factory : new InterceptingClientHttpRequestFactory(factory, others),
                written,
                method);
    }

    /** The method that is overridden declares no IOException, but its callers expect one. */
    static ClientHttpRequest create(ClientHttpRequestFactory factory, URI url, HttpMethod method) {
        try {
            return factory.createRequest(url, method);
        } catch (IOException e) {
            throw LimitingRequestFactory.<RuntimeException>undeclared(e);
        }
    }

    @SuppressWarnings("unchecked")
    private static <T extends Exception> RuntimeException undeclared(IOException thrown) throws T {
        throw (T) thrown;
    }
}

package dev.ratelimit.spring.client;

import java.net.URISyntaxException;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.reactive.HttpComponentsClientHttpConnectorBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpMethod;

/**
 * By default Apache HttpClient sleeps and repeats a call that got a 429 or 503. The limiter would neither see that
 * answer nor charge the second call, so limited calls are not repeated. Other calls still are.
 */
public final class ApacheRetries implements BeanPostProcessor {
    private final ApplicationContext context;

    public ApacheRetries(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof HttpComponentsClientHttpRequestFactoryBuilder blocking) {
            return blocking.withHttpClientCustomizer(this::replaceDefaultStrategy);
        }
        if (bean instanceof HttpComponentsClientHttpConnectorBuilder reactive) {
            return reactive.withHttpClientCustomizer(this::replaceDefaultStrategy);
        }
        return bean;
    }

    /** An application's own strategy stays. Apache's two builders have no getter that would tell of one. */
    private void replaceDefaultStrategy(Object clientBuilder) {
        OutgoingLimits limits = new OutgoingLimits(context);
        DirectFieldAccessor fields = new DirectFieldAccessor(clientBuilder);
        if (!limits.isEmpty() && fields.getPropertyValue("retryStrategy") == null) {
            fields.setPropertyValue("retryStrategy", new UnlessLimited(limits));
        }
    }

    private static final class UnlessLimited extends DefaultHttpRequestRetryStrategy {
        private final OutgoingLimits limits;

        UnlessLimited(OutgoingLimits limits) {
            this.limits = limits;
        }

        @Override
        public boolean retryRequest(HttpResponse response, int count, HttpContext context) {
            return super.retryRequest(response, count, context)
                    && !isLimited(HttpCoreContext.cast(context).getRequest());
        }

        private boolean isLimited(HttpRequest request) {
            try {
                return limits.cover(HttpMethod.valueOf(request.getMethod()), request.getUri());
            } catch (URISyntaxException matchesNoPattern) {
                return false;
            }
        }
    }
}

package dev.ratelimit.spring.client;

import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.reactive.HttpComponentsClientHttpConnectorBuilder;
import org.springframework.context.ApplicationContext;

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
        DirectFieldAccessor fields = new DirectFieldAccessor(clientBuilder);
        if (!new OutgoingLimits(context).isEmpty() && fields.getPropertyValue("retryStrategy") == null) {
            fields.setPropertyValue("retryStrategy", new UnlessLimited());
        }
    }

    /** The URL cannot tell, since a load balancer may have replaced the name that a policy matched. */
    private static final class UnlessLimited extends DefaultHttpRequestRetryStrategy {
        @Override
        public boolean retryRequest(HttpResponse response, int count, HttpContext context) {
            boolean isLimited = BlockingCalls.isSending() || context.getAttribute(LimitingFilter.LIMITED) != null;
            return !isLimited && super.retryRequest(response, count, context);
        }
    }
}

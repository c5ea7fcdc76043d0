package dev.ratelimit.spring.client;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;

/** Gives {@link LimitingRequestFactory} to the clients of HTTP service groups, whose builders are no beans. */
public final class ServiceGroups implements RestClientHttpServiceGroupConfigurer {
    /** Before an application's decorator hides the adapter. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void configureGroups(Groups<RestClient.Builder> groups) {
        groups.forEachProxyFactory((group, proxies) -> proxies.exchangeAdapterDecorator(adapter -> {
            DirectFieldAccessor fields = new DirectFieldAccessor(adapter);
            if (adapter instanceof RestClientAdapter
                    && fields.isReadableProperty("restClient")
                    && fields.getPropertyValue("restClient") instanceof RestClient client) {
                LimitingRequestFactory.install(client);
            }
            return adapter;
        }));
    }
}

package dev.ratelimit.spring.openapi;

import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.WeakHashMap;
import org.springdoc.core.service.OpenAPIService;
import org.springframework.beans.factory.config.BeanPostProcessor;

/**
 * Empties springdoc's caches once the limits in them are out of date. It keeps a document for each locale in each
 * group's {@link OpenAPIService}, and those are prototypes that can only be found as they are made.
 */
final class DocumentCaches implements BeanPostProcessor {
    private final Set<OpenAPIService> services = Collections.newSetFromMap(new WeakHashMap<>());
    private final Set<Locale> locales = new HashSet<>();
    private final Set<LimitsInForce> written = new HashSet<>();
    private int readers;

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof OpenAPIService service) {
            synchronized (this) {
                services.add(service);
            }
        }
        return bean;
    }

    synchronized void noteWritten(Locale locale, LimitsInForce limits) {
        locales.add(locale);
        written.add(limits);
    }

    /** Only a lone reader empties the caches, since springdoc fails if a document goes while it is fetching it. */
    synchronized void beginReading(LimitsInForce now) {
        if (readers++ > 0) {
            return;
        }
        if (!written.stream().allMatch(now::equals)) {
            written.clear();
            services.forEach(service -> locales.forEach(locale -> service.setCachedOpenAPI(null, locale)));
        }
        // Clients choose the locales, so keep no more of them than springdoc does.
        locales.removeIf(locale -> services.stream().allMatch(service -> service.getCachedOpenAPI(locale) == null));
    }

    synchronized void endReading() {
        readers--;
    }
}

package dev.ratelimit.spring.autoconfigure;

import static dev.ratelimit.spring.policy.InvalidSettingException.reading;

import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** Gathers what limiting requests needs from the limiter's properties, the server's and Actuator's. */
final class WebSettingsCompiler {
    private static final int MAX_WAITING_WITHOUT_THREADS = 10_000;
    private static final int SERVER_THREADS = 200;
    private static final int TOMCAT_CONNECTIONS = 8192;
    private static final DataSize MAX_FORM = DataSize.ofMegabytes(2);
    private static final DataSize MAX_CODEC_BUFFER = DataSize.ofKilobytes(256);
    private static final DataSize LARGEST_MAX_FORM = DataSize.ofGigabytes(1);

    private final RateLimitProperties properties;
    private final Binder binder;

    WebSettingsCompiler(RateLimitProperties properties, Environment environment) {
        this.properties = properties;
        this.binder = Binder.get(environment);
    }

    WebSettings compile(PolicyCompiler policies, Clock clock, boolean reactive) {
        requireAddressesForExemptions(policies);
        return new WebSettings(
                properties,
                policies.settings(),
                reading("ratelimit.api-key-header", () -> Key.headerName(properties.apiKeyHeader())),
                policies.addresses(),
                policies.proxies(),
                monitoringPaths(),
                actuatorPath("ratelimit"),
                maxWaiting(reactive),
                maxWaitingForHolds(reactive),
                maxFormBytes(reactive),
                clock);
    }

    /** The server and Actuator keep the settings that they started with, so what was read from those stays. */
    WebSettings refresh(WebSettings running, PolicyCompiler policies) {
        requireAddressesForExemptions(policies);
        return new WebSettings(
                properties,
                policies.settings(),
                running.apiKeyHeader(),
                policies.addresses(),
                running.proxies(),
                running.monitoringPaths(),
                running.endpointPath(),
                running.maxWaiting(),
                running.maxWaitingForHolds(),
                running.maxFormBytes(),
                running.clock());
    }

    private void requireAddressesForExemptions(PolicyCompiler policies) {
        if (!properties.exempt().ips().isEmpty()) {
            policies.proxies().requireKnown("ratelimit.exempt.ips depends on it");
        }
    }

    private List<String> monitoringPaths() {
        List<String> paths = new ArrayList<>(List.of("/livez", "/readyz"));
        paths.add(actuatorPath("health"));
        paths.add(actuatorPath("prometheus"));
        binder.bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of)
                .forEach((setting, value) -> {
                    boolean isPath = Names.canonical(setting.substring(setting.indexOf('.') + 1))
                            .equals("additionalpath");
                    if (isPath && value.startsWith("server:")) {
                        paths.add(value.substring("server:".length()));
                    }
                });
        return paths.stream().map(WebSettingsCompiler::tidy).toList();
    }

    private String actuatorPath(String endpoint) {
        return tidy(get("management.endpoints.web.base-path", String.class, "/actuator") + "/"
                + get("management.endpoints.web.path-mapping." + endpoint, String.class, endpoint));
    }

    private static String tidy(String path) {
        return ("/" + path).replaceAll("/+", "/");
    }

    /** Virtual threads are plentiful, but each queued request also keeps one of Tomcat's connections. */
    int maxWaitingOnVirtualThreads() {
        int connections = get("server.tomcat.max-connections", Integer.class, TOMCAT_CONNECTIONS);
        return connections < 0 || !ClassUtils.isPresent("org.apache.catalina.startup.Tomcat", null)
                ? MAX_WAITING_WITHOUT_THREADS
                : Math.min(MAX_WAITING_WITHOUT_THREADS, connections / 2);
    }

    int maxWaiting(boolean reactive) {
        Integer stated = properties.maxWaiting();
        if (stated != null) {
            return (int) PolicyCompiler.inRange("max-waiting", stated, 0, Integer.MAX_VALUE);
        }
        if (reactive) {
            return MAX_WAITING_WITHOUT_THREADS;
        }
        return hasVirtualThreads() ? maxWaitingOnVirtualThreads() : Math.max(1, serverThreads() / 4);
    }

    /**
     * Half of the server's threads may wait for a refund. A quarter may be queued for tokens, so a quarter is always
     * free. On virtual threads the same goes for Tomcat's connections.
     */
    private int maxWaitingForHolds(boolean reactive) {
        if (reactive) {
            return MAX_WAITING_WITHOUT_THREADS;
        }
        return (hasVirtualThreads() ? maxWaitingOnVirtualThreads() : serverThreads()) / 2;
    }

    private boolean hasVirtualThreads() {
        return get("spring.threads.virtual.enabled", Boolean.class, false)
                && Runtime.version().feature() >= 21;
    }

    private int serverThreads() {
        int jettyThreads = get("server.jetty.threads.max", Integer.class, SERVER_THREADS);
        return get("server.tomcat.threads.max", Integer.class, jettyThreads);
    }

    /** The server's own cap, so that a form which it takes is never refused here. Below zero it has none. */
    private int maxFormBytes(boolean reactive) {
        DataSize jettys = get("server.jetty.max-http-form-post-size", DataSize.class, MAX_FORM);
        DataSize cap = reactive
                ? get(
                        "spring.http.codecs.max-in-memory-size",
                        DataSize.class,
                        get("spring.codec.max-in-memory-size", DataSize.class, MAX_CODEC_BUFFER))
                : get("server.tomcat.max-http-form-post-size", DataSize.class, jettys);
        return (int) (cap.isNegative() || cap.compareTo(LARGEST_MAX_FORM) > 0 ? LARGEST_MAX_FORM : cap).toBytes();
    }

    private <T> T get(String property, Class<T> type, T fallback) {
        return binder.bind(property, type).orElseGet(() -> fallback);
    }
}

package dev.ratelimit.spring.autoconfigure;

import static dev.ratelimit.spring.policy.InvalidSettingException.reading;

import dev.ratelimit.spring.http.AddressRanges;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.util.Arrays;
import java.util.Optional;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/**
 * Works out which proxies to trust, from the limiter's properties or else from Spring Boot's. Only a written setting
 * gives trust. Boot also reads forwarded headers wherever it detects a cloud platform, but there the peer may be a
 * layer-4 balancer, which has a private address and passes on whatever header the client wrote.
 */
final class ProxySettings {
    private final Binder binder;
    private final AddressRanges trusted;
    private final Proxies proxies;

    ProxySettings(RateLimitProperties properties, Environment environment) {
        binder = Binder.get(environment);
        CloudPlatform platform = CloudPlatform.getActive(environment);
        // Spring Boot 4.2 renamed the property, and "native" with it.
        String strategy = read("server.request.header.forwarded.strategy")
                .or(() -> read("server.forward-headers-strategy"))
                .orElse("");
        boolean detected = strategy.isEmpty() && platform != null && platform.isUsingForwardHeaders();
        boolean serverAsked = strategy.equals("native")
                || strategy.equals("webserver")
                || anyTomcat("remote-ip-header", "protocol-header");
        boolean bootAsked = serverAsked || strategy.equals("framework");
        boolean byServer = serverAsked || detected;
        boolean stated = !properties.trustedProxies().isEmpty() || properties.trustedHops() != null;
        String header = properties.clientIpHeader();
        boolean headerStated = header != null && !header.isBlank();
        // An application that has told Tomcat which proxies to trust, and not the limiter, gets Tomcat's answer.
        boolean leftToTomcat = byServer
                && !stated
                && !headerStated
                && anyTomcat("remote-ip-header", "internal-proxies", "trusted-proxies");
        if (stated) {
            trusted = reading("ratelimit.trusted-proxies", () -> AddressRanges.parse(properties.trustedProxies()));
        } else {
            trusted = bootAsked && !leftToTomcat ? AddressRanges.PRIVATE : AddressRanges.NONE;
        }
        boolean known = stated || bootAsked || leftToTomcat;
        proxies = new Proxies(header(header), hops(properties), known, byServer && !leftToTomcat);
        if (detected && !known) {
            LogFactory.getLog(ProxySettings.class)
                    .warn("ratelimit.trusted-proxies is not set, so anonymous callers behind an ingress or load"
                            + " balancer share one budget; " + Proxies.REMEDY);
        }
    }

    private static int hops(RateLimitProperties properties) {
        Integer hops = properties.trustedHops();
        if (hops == null) {
            return 0;
        }
        if (!properties.trustedProxies().isEmpty()) {
            throw new InvalidSettingException(
                    "ratelimit.trusted-hops", "it takes the place of ratelimit.trusted-proxies; remove one of the two");
        }
        return (int) PolicyCompiler.inRange("trusted-hops", hops, 0, Proxies.MAX_HOPS);
    }

    AddressRanges trusted() {
        return trusted;
    }

    Proxies proxies() {
        return proxies;
    }

    /**
     * A proxy that writes one header passes the other on as the client sent it, so the default follows Boot's choice.
     */
    private String header(@Nullable String stated) {
        if (stated != null && !stated.isBlank()) {
            return reading("ratelimit.client-ip-header", () -> Key.headerName(stated));
        }
        boolean rfc7239 = read("server.request.header.forwarded.naming")
                .filter("rfc7239"::equals)
                .isPresent();
        return rfc7239 ? "Forwarded" : "X-Forwarded-For";
    }

    private boolean anyTomcat(String... settings) {
        return Arrays.stream(settings)
                .anyMatch(setting -> read("server.tomcat.remoteip." + setting).isPresent());
    }

    private Optional<String> read(String property) {
        return Optional.of(
                        binder.bind(property, String.class).orElseGet(() -> "").strip())
                .filter(value -> !value.isEmpty())
                .map(Names::canonical);
    }
}

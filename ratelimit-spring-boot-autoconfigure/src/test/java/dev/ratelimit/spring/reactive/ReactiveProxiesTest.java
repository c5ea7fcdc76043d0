package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.spring.testing.CallerEcho;
import dev.ratelimit.spring.testing.WebApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.boot.tomcat.reactive.TomcatReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import reactor.netty.http.server.ProxyProtocolSupportType;

/** The client's address on Reactor Netty, whose peer here is always 127.0.0.1. */
class ReactiveProxiesTest {
    private static final String XFF = "X-Forwarded-For";
    private static final String STRATEGY = "server.request.header.forwarded.strategy: ";
    private static final String KUBERNETES = "spring.main.cloud-platform: kubernetes\n";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ratelimit.trusted-proxies: private",
                STRATEGY + "web-server",
                STRATEGY + "framework",
                KUBERNETES + "ratelimit.trusted-proxies: private"
            })
    void aTrustedProxyNamesTheClientAndTheClientCannot(String setting) {
        try (WebApp app = start(setting)) {
            for (String forged : List.of("1.2.3.4", "10.0.0.1", "9.9.9.9, 10.0.0.2")) {
                assertThat(client(app, XFF, forged + ", 203.0.113.7")).isEqualTo("203.0.113.7");
                assertThat(client(app, XFF, forged, XFF, "203.0.113.7:4711, 10.1.1.1"))
                        .isEqualTo("203.0.113.7");
            }
            assertThat(client(app, XFF, "203.0.113.7", "Forwarded", "for=1.2.3.4"))
                    .isEqualTo("203.0.113.7");
            assertThat(client(app, XFF, "1.2.3.4, unknown")).isEqualTo("127.0.0.1");
            assertThat(client(app, "Forwarded", "for=1.2.3.4")).isEqualTo("127.0.0.1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                KUBERNETES,
                STRATEGY + "web-server\nratelimit.trusted-proxies: none",
                STRATEGY + "framework\nratelimit.trusted-proxies: none"
            })
    void whatSpringBootBelievesMakesNoProxyTrusted(String setting) {
        try (WebApp app = start(setting)) {
            assertThat(client(app, XFF, "203.0.113.7")).isEqualTo("127.0.0.1");
        }
    }

    @Test
    void theStandardHeaderIsReadThoughSpringRemovesIt() {
        try (WebApp app = start("server.request.header.forwarded: { strategy: framework, naming: rfc-7239 }")) {
            assertThat(client(
                            app, XFF, "1.2.3.4", "Forwarded", "for=1.2.3.4, for=\"[2001:DB8:1:2::7]:80\";proto=https"))
                    .isEqualTo("2001:db8:1:2::/64");
        }
    }

    @Test
    void theProxyProtocolNamesTheClientWhateverItsHeaderSays() throws IOException {
        try (WebApp app = start(KUBERNETES, ProxyProtocol.class);
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            socket.setSoTimeout(30_000);
            String request = """
                    PROXY TCP4 203.0.113.7 127.0.0.1 4711 80\r
                    GET / HTTP/1.1\r
                    Host: a\r
                    X-Forwarded-For: 1.2.3.4\r
                    Connection: close\r
                    \r
                    """;
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));

            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII))
                    .endsWith("203.0.113.7");
        }
    }

    @Test
    void anotherServerThatRewritesAddressesStopsStartUp() {
        assertThatThrownBy(() -> start(KUBERNETES, TomcatReactiveWebServerFactory.class))
                .hasStackTraceContaining("set it to framework or none, or run on Reactor Netty");
    }

    private static WebApp start(String settings, Class<?>... beans) {
        return WebApp.with(
                        settings + "\nratelimit.policies.all: { limit: 99/h, key: user, paths: /** }", CallerEcho.class)
                .beans(beans)
                .reactive()
                .start();
    }

    private static String client(WebApp app, String... headers) {
        return app.get("/", headers).body();
    }

    static class ProxyProtocol {
        @Bean
        NettyServerCustomizer expectProxyHeader() {
            return server -> server.proxyProtocol(ProxyProtocolSupportType.ON);
        }
    }
}

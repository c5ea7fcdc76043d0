package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.spring.testing.CallerEcho;
import dev.ratelimit.spring.testing.WebApp;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The client's address on a real server, whose peer here is always 127.0.0.1. */
@ExtendWith(OutputCaptureExtension.class)
class ProxiesTest {
    private static final String XFF = "X-Forwarded-For";
    private static final String KUBERNETES = "spring.main.cloud-platform: kubernetes\n";
    private static final List<String> FORGERIES = List.of(
            "1.2.3.4",
            "10.0.0.1",
            "unknown",
            "example.invalid",
            "[::1]:80",
            "9.9.9.9, 10.0.0.2",
            "1.1.1.1,".repeat(500) + "1.1.1.1");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ratelimit.trusted-proxies: private",
                "server.request.header.forwarded.strategy: web-server",
                "server.request.header.forwarded.strategy: framework",
                "server.forward-headers-strategy: native",
                KUBERNETES + "ratelimit.trusted-proxies: private"
            })
    void aTrustedProxyNamesTheClientAndTheClientCannot(String setting) {
        try (WebApp app = start(setting)) {
            for (String forged : FORGERIES) {
                assertThat(client(app, XFF, forged + ", 203.0.113.7")).isEqualTo("203.0.113.7");
                assertThat(client(app, XFF, forged, XFF, "203.0.113.7:4711, 10.1.1.1"))
                        .isEqualTo("203.0.113.7");
            }
            assertThat(client(app, XFF, "203.0.113.7", "Forwarded", "for=1.2.3.4"))
                    .isEqualTo("203.0.113.7");
            assertThat(client(app, XFF, "1.2.3.4, unknown")).isEqualTo("127.0.0.1");
            assertThat(client(app)).isEqualTo("127.0.0.1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"web-server", "framework"})
    void statedProxiesWinOverSpringBootsOwn(String strategy) {
        String boot = "server.request.header.forwarded.strategy: " + strategy + "\n";
        try (WebApp app = start(boot + "ratelimit.trusted-proxies: none")) {
            assertThat(client(app, XFF, "203.0.113.7")).isEqualTo("127.0.0.1");
        }
        try (WebApp app = start(boot + "ratelimit.trusted-proxies: 127.0.0.1, 198.51.100.0/24")) {
            assertThat(client(app, XFF, "1.2.3.4, 10.0.0.9")).isEqualTo("10.0.0.9");
            assertThat(client(app, XFF, "1.2.3.4, 203.0.113.7, 198.51.100.1")).isEqualTo("203.0.113.7");
        }
    }

    @Test
    void aOneAddressHeaderIsReadWhateverTomcatMadeOfTheOther() {
        try (WebApp app =
                start(KUBERNETES + "ratelimit: { trusted-proxies: private, client-ip-header: CF-Connecting-IP }")) {
            assertThat(client(app, XFF, "198.51.100.1", "CF-Connecting-IP", "203.0.113.7"))
                    .isEqualTo("203.0.113.7");
        }
    }

    @Test
    void theHeaderFollowsSpringBootsNaming() {
        try (WebApp app = start(
                "server.request.header.forwarded: { strategy: framework, naming: rfc-7239 }\nratelimit.ipv6-prefix: 48")) {
            assertThat(client(
                            app, XFF, "1.2.3.4", "Forwarded", "for=1.2.3.4, for=\"[2001:DB8:1:2::7]:80\";proto=https"))
                    .isEqualTo("2001:db8:1::/48");
        }
    }

    @Test
    void proxiesThatOnlyTomcatWasToldOfAreTrusted() {
        try (WebApp app = start(
                "server.forward-headers-strategy: native\nserver.tomcat.remoteip.internal-proxies: 127.0.0.1/32, 198.51.100.0/24")) {
            assertThat(client(app, XFF, "1.2.3.4, 10.0.0.9, 198.51.100.1")).isEqualTo("10.0.0.9");
        }
    }

    @Test
    void aCloudPlatformAloneMakesNoProxyTrusted(CapturedOutput log) {
        String perUser = KUBERNETES + "ratelimit.policies.all: { limit: 3/h, key: user, paths: /** }\n";
        try (WebApp app = WebApp.with(perUser, CallerEcho.class).start()) {
            assertThat(log).contains("ratelimit.trusted-proxies is not set");
            assertThat(IntStream.range(0, 5)
                            .mapToObj(i -> app.get("/", XFF, "203.0.113." + i).status()))
                    .containsExactly(200, 200, 200, 429, 429);
        }
        assertThatThrownBy(() -> start(KUBERNETES)).hasStackTraceContaining("limits by ip; set it to private");
        assertThatThrownBy(() -> WebApp.with(perUser + "ratelimit.exempt.ips: 203.0.113.7")
                        .start())
                .hasStackTraceContaining("ratelimit.exempt.ips depends on it");
    }

    @Test
    void trustedHopsAreCountedFromTheSocketWhateverTomcatMadeOfTheHeader() {
        try (WebApp app = start(KUBERNETES + "ratelimit.trusted-hops: 2")) {
            for (String forged : FORGERIES) {
                assertThat(client(app, XFF, forged + ", 203.0.113.7,198.51.100.1"))
                        .isEqualTo("203.0.113.7");
            }
        }
        assertThatThrownBy(() -> start("ratelimit: { trusted-hops: 2, trusted-proxies: private }"))
                .hasStackTraceContaining("remove one of the two");
        assertThatThrownBy(() -> start("ratelimit.trusted-hops: 33")).hasStackTraceContaining("write 0 to 32");
    }

    @Test
    void aProxyThatWritesAnotherHeaderIsLogged(CapturedOutput log) {
        try (WebApp app = start("ratelimit.trusted-proxies: private")) {
            client(app, XFF, "203.0.113.7", "X-Real-IP", "203.0.113.7");
            assertThat(log).doesNotContain("ratelimit.client-ip-header");
            client(app, "X-Real-IP", "203.0.113.7");
            assertThat(log).contains("Set ratelimit.client-ip-header to X-Real-IP");
        }
    }

    @Test
    void anUnannouncedProxyIsLoggedOnce(CapturedOutput log) {
        try (WebApp app = WebApp.with(
                        "ratelimit.policies.all: { limit: 99/h, key: user, paths: /** }", CallerEcho.class)
                .start()) {
            client(app);
            assertThat(log).doesNotContain("ratelimit.trusted-proxies");
            assertThat(client(app, XFF, "203.0.113.7")).isEqualTo("127.0.0.1");
            client(app, XFF, "203.0.113.8");
            assertThat(log).containsOnlyOnce("Set ratelimit.trusted-proxies");
        }
    }

    private static WebApp start(String settings) {
        return WebApp.with(
                        settings + "\nratelimit.policies.all: { limit: 99/h, key: ip, paths: /** }", CallerEcho.class)
                .start();
    }

    private static String client(WebApp app, String... headers) {
        return app.get("/", headers).body();
    }
}

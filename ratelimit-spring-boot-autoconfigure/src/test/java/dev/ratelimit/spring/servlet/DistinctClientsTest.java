package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.apache.catalina.connector.Connector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;

/** Clients that arrive in unusual forms each keep a budget of their own. */
class DistinctClientsTest extends SharedAppTest {
    private static final String HEADER = "CloudFront-Viewer-Address";

    @TempDir
    static Path sockets;

    private static final Connector AJP = new Connector("AJP/1.3");

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                server.forward-headers-strategy: native
                ratelimit:
                  trusted-proxies: private
                  client-ip-header: CloudFront-Viewer-Address
                  policies.all: { limit: 9/h, key: ip, paths: /** }
                """, Connectors.class);
    }

    @ParameterizedTest
    @CsvSource({
        "203.0.113.7:40001, 203.0.113.7",
        "2001:db8:1:1:a:b:c:d:40001, 2001:db8:1:1::/64",
        "2001:db8::a:b:c:d:8080, 2001:db8::/64",
        "64:ff9b::203.0.113.7:1, 203.0.113.7",
        "64:ff9b:1::cb00:7107:1, 203.0.113.7",
        "::ffff:0:cb00:7107:1, 203.0.113.7",
        "2001:0:4136:e378:8000:63bf:34ff:8ef8:1, 203.0.113.7"
    })
    void aViewerIsItsOwnCaller(String viewer, String caller) {
        app.get("/", HEADER, viewer);

        assertThat(used("all", caller)).isEqualTo(1);
        assertThat(used("all", "127.0.0.1")).isZero();
    }

    @Test
    void aProxyOnAUnixSocketNamesTheClient() throws IOException {
        try (SocketChannel proxy = SocketChannel.open(UnixDomainSocketAddress.of(sockets.resolve("http")))) {
            proxy.write(StandardCharsets.US_ASCII.encode("GET / HTTP/1.0\r\n" + HEADER + ": 203.0.113.7:1\r\n\r\n"));
            assertThat(Channels.newInputStream(proxy))
                    .asString(StandardCharsets.US_ASCII)
                    .contains(" 404 ");
        }
        assertThat(used("all", "203.0.113.7")).isEqualTo(1);
    }

    @Test
    void aProxyOverAjpNamesTheClient() throws IOException {
        ByteArrayOutputStream packet = new ByteArrayOutputStream();
        DataOutputStream fields = new DataOutputStream(packet);
        fields.write(new byte[] {2, 2}); // A forwarded GET.
        for (String field : List.of("HTTP/1.1", "/", "203.0.113.7", "client", "localhost")) {
            fields.writeUTF(field);
            fields.write(0);
        }
        fields.write(new byte[] {0, 80, 0, 0, 0, -1}); // Port 80, no TLS, no headers, the end.

        try (Socket proxy = new Socket(InetAddress.getLoopbackAddress(), AJP.getLocalPort())) {
            DataOutputStream out = new DataOutputStream(proxy.getOutputStream());
            out.writeShort(0x1234);
            out.writeShort(packet.size());
            packet.writeTo(out);
            assertThat(new DataInputStream(proxy.getInputStream()).readShort()).isEqualTo((short) 0x4142);
        }
        assertThat(used("all", "203.0.113.7")).isEqualTo(1);
    }

    static class Connectors implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
        @Override
        public void customize(TomcatServletWebServerFactory tomcat) {
            AJP.setPort(0);
            AJP.setProperty("address", "127.0.0.1");
            AJP.setProperty("secretRequired", "false");
            Connector unix = new Connector();
            unix.setProperty("unixDomainSocketPath", sockets.resolve("http").toString());
            tomcat.addAdditionalConnectors(AJP, unix);
        }
    }
}

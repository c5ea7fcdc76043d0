package dev.ratelimit.spring.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.http.Addresses.Address;
import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class ClientAddressesTest {
    private static final String XFF = "X-Forwarded-For";
    private static final Addresses ADDRESSES = new Addresses(64, AddressRanges.PRIVATE, AddressRanges.NONE);

    /** Kept, since each new one would log its first warning again. */
    private static final Map<String, ClientAddresses> BY_HEADER = new ConcurrentHashMap<>();

    private static ClientAddresses reading(String header) {
        return new ClientAddresses(ADDRESSES, new Proxies(header, 0, true, false));
    }

    /** The client that a proxy at 10.0.0.1 names in these header lines. */
    static String client(String header, String... lines) {
        return BY_HEADER
                .computeIfAbsent(header, ClientAddressesTest::reading)
                .of(new SocketPeer("10.0.0.1", List.of(lines)))
                .callerId();
    }

    /** The laws that hold whatever a client writes. The fuzzer checks them too. */
    static void checkForgery(String forged) {
        checkAgainstTheLibrary(forged);
        assertThat(client(XFF, forged + ", 203.0.113.7")).isEqualTo("203.0.113.7");
        assertThat(client(XFF, forged, "203.0.113.7,10.0.0.2")).isEqualTo("203.0.113.7");
        String host = forged.replace("\\", "\\\\").replace("\"", "\\\"");
        assertThat(client("Forwarded", forged + ", for=203.0.113.7;host=\"" + host + "\""))
                .isEqualTo("203.0.113.7");
        for (String id : List.of(client(XFF, forged), client("Forwarded", forged))) {
            assertThat(id).matches("(\\d{1,3}\\.){3}\\d{1,3}|[0-9a-f:]+/64");
            assertThat(ADDRESSES.callerId(id)).isEqualTo(id);
        }
    }

    private static void checkAgainstTheLibrary(String text) {
        IPAddress parsed = Addresses.parse(text);
        Address read = ADDRESSES.read(text);
        assertThat(read == null).as(text).isEqualTo(parsed == null);
        if (parsed != null && parsed.isIPv4()) {
            assertThat(read)
                    .isEqualTo(new Address(
                            text, parsed.toCanonicalString(), AddressRanges.PRIVATE.contains(parsed), false));
        }
    }

    @Test
    void theShortCutForIpv4AgreesWithTheLibrary() {
        List<String> octets = List.of(
                "0", "00", "010", "9", "10", "11", "15", "16", "31", "32", "127", "172", "255", "256", "1000", "");
        Random random = new Random(791);
        for (int i = 0; i < 20_000; i++) {
            int count = random.nextInt(10) == 0 ? random.nextInt(7) : 4;
            checkAgainstTheLibrary(
                    random.ints(count, 0, octets.size()).mapToObj(octets::get).collect(Collectors.joining(".")));
        }
    }

    @Test
    void nothingThatAClientWritesChoosesItsAddress() {
        List<String> pieces = List.of(
                "1.2.3.4",
                "10.0.0.3",
                "::",
                "ffff",
                "2001:db8",
                ":",
                ".",
                ",",
                ";",
                "\"",
                "\\",
                "[",
                "]",
                "%",
                "/",
                " ",
                "for=",
                "=",
                "0",
                "*",
                "-",
                "é");
        Random random = new Random(7239);
        for (int i = 0; i < 3000; i++) {
            checkForgery(random.ints(random.nextInt(12), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining()));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "203.0.113.7",
                " 203.0.113.7 ,",
                "203.0.113.7:65535",
                "203.000.113.007",
                "[203.0.113.7]",
                "::ffff:203.0.113.7",
                "::FFFF:CB00:7107",
                "[0:0:0:0:0:ffff:203.0.113.7]:443"
            })
    void everySpellingOfAnIpv4AddressIsOneCaller(String spelling) {
        assertThat(client(XFF, spelling)).isEqualTo("203.0.113.7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2001:db8::1",
                "2001:DB8:0:0:1:2:3:4",
                "[2001:0db8::]",
                "[2001:db8::1]:443",
                "2001:db8::1%eth0",
                "2001:db8:0:0:1:2:3:4:443",
                "2001:db8::1:40001"
            })
    void everyAddressOfAnIpv6NetworkIsOneCaller(String spelling) {
        assertThat(client(XFF, spelling)).isEqualTo("2001:db8::/64");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "unknown",
                "localhost",
                "_hidden",
                "1.2.3",
                "16909060",
                "0x7f.0.0.1",
                "1.2.3.*",
                "1.2.3.4-5",
                "1.2.3.0/24",
                "256.1.1.1",
                "*",
                "[2001:db8::1]x",
                "20010db8000000000000000000000001"
            })
    void textThatIsNoAddressLeavesTheProxyAsTheCaller(String text) {
        assertThat(client(XFF, "1.2.3.4, " + text)).isEqualTo("10.0.0.1");
    }

    @Test
    void aPeerWithoutAnAddressIsTrustedAsLoopbackIs() {
        SocketPeer onUnixSocket = new SocketPeer("", List.of("203.0.113.7"));
        Proxies proxies = new Proxies(XFF, 0, true, false);
        Addresses trustingNone = new Addresses(64, AddressRanges.NONE, AddressRanges.NONE);

        assertThat(new ClientAddresses(ADDRESSES, proxies).of(onUnixSocket).callerId())
                .isEqualTo("203.0.113.7");
        assertThat(new ClientAddresses(trustingNone, proxies).of(onUnixSocket).callerId())
                .isEqualTo("127.0.0.1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 | 203.0.113.7                          | 35.191.0.1
            1 | 1.2.3.4, 10.0.0.9                    | 10.0.0.9
            2 | 203.0.113.7, 198.51.100.1            | 203.0.113.7
            2 | 1.2.3.4, 203.0.113.7, 198.51.100.1   | 203.0.113.7
            2 | 1.2.3.4, 203.0.113.7, _hidden        | 203.0.113.7
            2 | 1.2.3.4, unknown, 198.51.100.1       | 198.51.100.1
            2 | 203.0.113.7                          | 203.0.113.7
            2 | ''                                   | 35.191.0.1
            """)
    void trustedHopsAreCountedWhateverTheirAddresses(int hops, String header, String client) {
        assertThat(behind(hops)
                        .of(new SocketPeer("35.191.0.1", List.of(header)))
                        .callerId())
                .isEqualTo(client);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aProxyThatIsTakenForTheClientIsLoggedAndAFewForgedHeadersAreNot(CapturedOutput log) {
        ClientAddresses rightlySet = behind(2);
        for (int i = 0; i < 20; i++) {
            String forged = i % 3 == 0 ? "" : "1.2.3." + i + ", ";
            rightlySet.of(new SocketPeer("35.191.0.1", List.of(forged + "203.0.113." + i + ", 198.51.100.1")));
        }
        assertThat(log).doesNotContain("ratelimit.trusted-hops");

        for (int hops = 0; hops < 2; hops++) {
            ClientAddresses tooFew = behind(hops);
            for (int i = 0; i < 20; i++) {
                tooFew.of(new SocketPeer("35.191.0." + i, List.of("203.0.113." + i + ", 198.51.100.1")));
            }
        }
        assertThat(log.toString().lines().filter(line -> line.contains("ratelimit.trusted-hops")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("35.191.0.2 is taken for the client"),
                        line -> assertThat(line).contains("198.51.100.1 is taken for the client"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aProxyThatHidesItsClientsIsLoggedWithoutTheirText(CapturedOutput log) {
        reading("Forwarded").of(new SocketPeer("10.0.0.1", List.of("for=_hidden")));

        assertThat(log).contains("10.0.0.1 passed on an entry of Forwarded").doesNotContain("_hidden");
    }

    private static ClientAddresses behind(int hops) {
        return new ClientAddresses(
                new Addresses(64, AddressRanges.NONE, AddressRanges.NONE), new Proxies(XFF, hops, true, false));
    }

    @Test
    void aForwardedEntryWithoutAClientEndsTheSearch() {
        assertThat(client("Forwarded", "for=1.2.3.4, proto=https")).isEqualTo("10.0.0.1");
        assertThat(client("Forwarded", "By=10.0.0.1; For=\"203.0.113.7:1\", for=10.0.0.2"))
                .isEqualTo("203.0.113.7");
    }

    @Test
    void theSearchEndsAtTheCapOnHops() {
        assertThat(client(XFF, "203.0.113.7" + ",10.0.0.2".repeat(ForwardedHops.MAX_HOPS - 1)))
                .isEqualTo("203.0.113.7");
        assertThat(client(XFF, "203.0.113.7" + ",10.0.0.2".repeat(ForwardedHops.MAX_HOPS)))
                .isEqualTo("10.0.0.2");
    }

    @ParameterizedTest
    @CsvSource({
        "10.1.2.3/8, 10.255.0.1, 11.0.0.0",
        "::ffff:10.0.0.0/104, 10.255.0.1, 11.0.0.0",
        "2001:DB8::/32, 2001:db8:ffff::1, 2001:db9::1",
        "0.0.0.0/0, 203.0.113.7, ::2",
        "Private, 172.31.255.255, 172.32.0.0"
    })
    void aRangeHoldsItsAddressesAndNoOthers(String range, String inside, String outside) {
        AddressRanges ranges = AddressRanges.parse(List.of(range));

        Addresses addresses = new Addresses(64, ranges, AddressRanges.NONE);
        assertThat(addresses.read(inside).trusted()).isTrue();
        assertThat(addresses.read(outside).trusted()).isFalse();
    }
}

package dev.ratelimit.spring.http;

import inet.ipaddr.AddressStringParameters.RangeParameters;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import inet.ipaddr.ipv4.IPv4Address;
import inet.ipaddr.ipv6.IPv6Address;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns every spelling of an IP address into one caller. It never looks up a name. */
public final class Addresses {
    /** Room for IPv6 with an IPv4 ending, brackets, a zone and a port. */
    private static final int MAX_LENGTH = 100;

    private static final int CACHE_SLOTS = 1024;

    private static final IPAddressStringParameters ONE_ADDRESS = oneAddress();
    private static final Pattern PORT = Pattern.compile(":\\d{1,5}\\z");

    /** RFC 4380: the last 32 bits are the client's IPv4 address, inverted. */
    private static final IPAddress TEREDO = new IPAddressString("2001::/32").getAddress();

    /** Networks whose addresses end in an IPv4 address: RFC 6052, 8215, 2765 and 4291. */
    private static final List<IPAddress> TRANSLATED = Stream.of(
                    "64:ff9b::/96", "64:ff9b:1::/96", "::ffff:0:0:0/96", "::/96")
            .map(network -> new IPAddressString(network).getAddress())
            .toList();

    /**
     * What the settings make of one address.
     *
     * @param callerId an IPv4 address, or an IPv6 network such as {@code 2001:db8::/64}
     */
    public record Address(String text, String callerId, boolean trusted, boolean exempt) {}

    private final int ipv6Prefix;
    private final AddressRanges trusted;
    private final AddressRanges exempt;

    /** The last address seen for each hash. Entries are immutable, so a race costs one more parse and no more. */
    private final @Nullable Address[] recent = new Address[CACHE_SLOTS];

    public Addresses(int ipv6Prefix, AddressRanges trusted, AddressRanges exempt) {
        this.ipv6Prefix = ipv6Prefix;
        this.trusted = trusted;
        this.exempt = exempt;
    }

    /** Null if the text is no address. */
    public @Nullable Address read(String text) {
        OptionalLong ipv4 = canonicalIpv4(text);
        if (ipv4.isPresent()) {
            return new Address(
                    text, text, trusted.containsIpv4(ipv4.getAsLong()), exempt.containsIpv4(ipv4.getAsLong()));
        }
        int slot = text.hashCode() & (CACHE_SLOTS - 1);
        Address known = recent[slot];
        if (known != null && known.text.equals(text)) {
            return known;
        }
        IPAddress parsed = parse(text);
        if (parsed == null) {
            return null;
        }
        IPAddress caller = parsed.isIPv4() ? parsed : callerAt(parsed.toIPv6());
        Address address =
                new Address(text, caller.toCanonicalString(), trusted.contains(parsed), exempt.contains(parsed));
        recent[slot] = address;
        return address;
    }

    /** The id of the caller at this address. Any other text, such as an id, comes back as it is. */
    public String callerId(String text) {
        Address address = text.indexOf('/') < 0 ? read(text) : null;
        return address == null ? text : address.callerId;
    }

    boolean anyExempt() {
        return !exempt.isEmpty();
    }

    /** Translators and tunnels put all their IPv4 clients in one network, so there the IPv4 address is the caller. */
    private IPAddress callerAt(IPv6Address address) {
        if (TEREDO.contains(address)) {
            return new IPv4Address(~address.getEmbeddedIPv4Address().intValue());
        }
        if (TRANSLATED.stream().anyMatch(network -> network.contains(address)) && !address.isLoopback()) {
            return address.getEmbeddedIPv4Address();
        }
        return ipv6Prefix == 128 ? address : address.toPrefixBlock(ipv6Prefix);
    }

    static @Nullable IPAddress parse(String text) {
        if (text.length() > MAX_LENGTH) {
            return null;
        }
        String bare = text.strip();
        IPAddress address = new IPAddressString(host(bare), ONE_ADDRESS).getAddress();
        if (address == null && !bare.startsWith("[")) {
            // Some proxies append the port to IPv6 without brackets.
            address = new IPAddressString(withoutPort(bare), ONE_ADDRESS).getAddress();
        }
        if (address == null || address.isIPv4()) {
            return address;
        }
        IPv6Address ipv6 = address.toIPv6();
        return ipv6.isIPv4Mapped() ? ipv6.getEmbeddedIPv4Address() : ipv6.removeZone();
    }

    /**
     * Nearly every address comes in this spelling, and the library takes a third of the limiter's time to confirm it.
     */
    private static OptionalLong canonicalIpv4(String text) {
        long address = 0;
        int octets = 0;
        int octet = 0;
        int digits = 0;
        for (int i = 0; i <= text.length(); i++) {
            char c = i < text.length() ? text.charAt(i) : '.';
            if (c == '.' && digits > 0 && octet <= 255) {
                address = address << 8 | octet;
                octets++;
                octet = 0;
                digits = 0;
            } else if (c >= '0' && c <= '9' && digits < 3 && (digits == 0 || octet > 0)) {
                octet = octet * 10 + (c - '0');
                digits++;
            } else {
                return OptionalLong.empty();
            }
        }
        return octets == 4 ? OptionalLong.of(address) : OptionalLong.empty();
    }

    static String withoutPort(String text) {
        return PORT.matcher(text).replaceFirst("");
    }

    /** Drops brackets and a port. One colon means a port, since IPv6 has at least two. */
    private static String host(String text) {
        int bracket = text.indexOf(']');
        if (text.startsWith("[") && bracket > 0) {
            return bracket == text.length() - 1 || text.charAt(bracket + 1) == ':' ? text.substring(1, bracket) : "";
        }
        int colon = text.indexOf(':');
        return colon >= 0 && colon == text.lastIndexOf(':') ? text.substring(0, colon) : text;
    }

    private static IPAddressStringParameters oneAddress() {
        IPAddressStringParameters.Builder only = new IPAddressStringParameters.Builder()
                .allowEmpty(false)
                .allowAll(false)
                .allowSingleSegment(false)
                .allowPrefix(false)
                .allowPrefixOnly(false)
                .allowMask(false)
                .allowWildcardedSeparator(false)
                .allow_inet_aton(false)
                .setRangeOptions(RangeParameters.NO_RANGE);
        only.getIPv4AddressParametersBuilder().allowBinary(false);
        only.getIPv6AddressParametersBuilder().allowBinary(false).allowBase85(false);
        return only.toParams();
    }
}

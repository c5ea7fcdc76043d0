package dev.ratelimit.spring.http;

import dev.ratelimit.text.Names;
import inet.ipaddr.IPAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A set of IP addresses, as {@code trusted-proxies} and {@code exempt.ips} give it. */
public final class AddressRanges {
    public static final AddressRanges NONE = new AddressRanges(List.of());

    /** Loopback, link-local, private and carrier-grade NAT ranges: the ones that Tomcat trusts. */
    private static final List<String> PRIVATE_RANGES = List.of(
            "10.0.0.0/8",
            "172.16.0.0/12",
            "192.168.0.0/16",
            "100.64.0.0/10",
            "169.254.0.0/16",
            "127.0.0.0/8",
            "::1",
            "fc00::/7",
            "fe80::/10");

    public static final AddressRanges PRIVATE = parse(PRIVATE_RANGES);

    private final List<IPAddress> blocks;

    /** The first and the last address of each IPv4 block, in turn. */
    private final long[] ipv4Bounds;

    private AddressRanges(List<IPAddress> blocks) {
        this.blocks = blocks;
        this.ipv4Bounds = blocks.stream()
                .filter(IPAddress::isIPv4)
                .map(IPAddress::toIPv4)
                .flatMapToLong(block -> LongStream.of(block.longValue(), block.upperLongValue()))
                .toArray();
    }

    /** Reads addresses, CIDR ranges, {@code private} and {@code none}, or throws {@link IllegalArgumentException}. */
    public static AddressRanges parse(List<String> texts) {
        List<String> words = texts.stream()
                .flatMap(text -> Arrays.stream(text.toLowerCase(Locale.ROOT).split("[\\s\\p{Z},]+")))
                .filter(word -> !word.isEmpty())
                .toList();
        if (words.equals(List.of("none"))) {
            return NONE;
        }
        return new AddressRanges(words.stream()
                .flatMap(word -> word.equals("private") ? PRIVATE_RANGES.stream() : Stream.of(word))
                .map(AddressRanges::block)
                .toList());
    }

    boolean isEmpty() {
        return blocks.isEmpty();
    }

    boolean contains(IPAddress address) {
        for (int i = 0; i < blocks.size(); i++) {
            if (blocks.get(i).contains(address)) {
                return true;
            }
        }
        return false;
    }

    boolean containsIpv4(long address) {
        for (int i = 0; i < ipv4Bounds.length; i += 2) {
            if (ipv4Bounds[i] <= address && address <= ipv4Bounds[i + 1]) {
                return true;
            }
        }
        return false;
    }

    private static IPAddress block(String text) {
        String[] addressAndBits = text.split("/", 2);
        IPAddress address = Addresses.parse(addressAndBits[0]);
        if (address != null && addressAndBits.length == 1) {
            return address;
        }
        if (address != null && addressAndBits[1].matches("\\d{1,3}")) {
            // A range of IPv4 inside IPv6 counts its bits from the start of the IPv6 address.
            int bits = Integer.parseInt(addressAndBits[1]) - (address.isIPv4() && text.contains(":") ? 96 : 0);
            if (bits >= 0 && bits <= address.getBitCount()) {
                return address.toPrefixBlock(bits);
            }
        }
        throw new IllegalArgumentException(Names.quote(text)
                + " is not an address or a range; write 203.0.113.7, 10.0.0.0/8 or private, or else none alone");
    }
}

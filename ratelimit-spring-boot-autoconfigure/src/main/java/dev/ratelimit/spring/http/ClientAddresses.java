package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.Addresses.Address;
import java.util.List;
import java.util.Objects;

/** Finds a request's client: the nearest hop that is not a trusted proxy. */
final class ClientAddresses {
    /** Stands for a peer whose address cannot be read. */
    static final Address UNKNOWN = new Address("", "unknown", false, false);

    /** A peer on a Unix socket has no address. It runs on this machine, so it is trusted where loopback is. */
    private static final String LOCAL = "127.0.0.1";

    private final Addresses addresses;
    private final Proxies proxies;
    private final boolean rfc7239;

    /** In {@code 2001:db8::1:8080} only the header's format tells that 8080 is a port. */
    private final boolean endsInPort;

    private final ProxyWarnings warnings;

    ClientAddresses(Addresses addresses, Proxies proxies) {
        this.addresses = addresses;
        this.proxies = proxies;
        this.rfc7239 = proxies.header().equalsIgnoreCase("Forwarded");
        this.endsInPort = proxies.header().equalsIgnoreCase("CloudFront-Viewer-Address");
        this.warnings = new ProxyWarnings(proxies);
    }

    Address of(SocketPeer peer) {
        Address client =
                Objects.requireNonNullElse(addresses.read(peer.address().isEmpty() ? LOCAL : peer.address()), UNKNOWN);
        List<String> hops = ForwardedHops.nearestFirst(peer.forwardedLines(), rfc7239);
        int read = 0;
        while (read < hops.size() && (client.trusted() || read < proxies.hops())) {
            String hop = hops.get(read++);
            Address address = addresses.read(endsInPort ? Addresses.withoutPort(hop) : hop);
            if (address != null) {
                client = address;
            } else if (read >= proxies.hops()) {
                // This entry may stand for the client, and then whatever is left of it is the client's own writing.
                warnings.hopUnreadable(client);
                return client;
            }
        }
        if (read < hops.size()) {
            warnings.hopsLeftOver(client, peer.forwardedLines());
        } else {
            warnings.allHopsRead();
        }
        return client;
    }

    /** Logs the remedy if a proxy seems to name the client in a header that is not read. */
    void watchForProxy(InboundRequest request) {
        warnings.searchForOtherHeaders(request);
    }
}

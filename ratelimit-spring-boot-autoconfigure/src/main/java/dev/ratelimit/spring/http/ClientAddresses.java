package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.Addresses.Address;
import inet.ipaddr.IPAddress;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Finds a request's client: the nearest hop that is not a trusted proxy. */
public final class ClientAddresses {
    /** Stands for a peer whose address cannot be read. */
    public static final Address UNKNOWN = new Address("", "unknown", false, false);

    /** A peer on a Unix socket has no address. It runs on this machine, so it is trusted where loopback is. */
    private static final String LOCAL = "127.0.0.1";

    private static final Log LOG = LogFactory.getLog(ClientAddresses.class);

    private final Addresses addresses;
    private final Proxies proxies;
    private final boolean rfc7239;

    /** In {@code 2001:db8::1:8080} only the header's format tells that 8080 is a port. */
    private final boolean endsInPort;

    private volatile boolean watchingForProxy;

    public ClientAddresses(Addresses addresses, Proxies proxies) {
        this.addresses = addresses;
        this.proxies = proxies;
        this.rfc7239 = proxies.header().equalsIgnoreCase("Forwarded");
        this.endsInPort = proxies.header().equalsIgnoreCase("CloudFront-Viewer-Address");
        this.watchingForProxy = !proxies.known();
    }

    public Address of(SocketPeer peer) {
        Address client =
                Objects.requireNonNullElse(addresses.read(peer.address().isEmpty() ? LOCAL : peer.address()), UNKNOWN);
        if (!client.trusted()) {
            return client;
        }
        for (String hop : ForwardedHops.nearestFirst(peer.forwardedLines(), rfc7239)) {
            Address address = addresses.read(endsInPort ? Addresses.withoutPort(hop) : hop);
            // Whatever stands left of an unreadable entry may be the client's own writing.
            if (address == null) {
                break;
            }
            client = address;
            if (!client.trusted()) {
                break;
            }
        }
        return client;
    }

    /** Logs the remedy the first time that a load balancer seems to stand in front unannounced. */
    public void watchForProxy(InboundRequest request) {
        if (watchingForProxy && (request.header(proxies.header()) != null || request.header("Forwarded") != null)) {
            IPAddress peer = Addresses.parse(request.peer().address());
            if (peer != null && AddressRanges.PRIVATE.contains(peer)) {
                watchingForProxy = false;
                LOG.warn("A forwarded request came from " + peer + ", so all anonymous callers behind that proxy"
                        + " share one budget. Set ratelimit.trusted-proxies to private or to the proxy's range,"
                        + " or to none if clients connect directly.");
            }
        }
    }
}

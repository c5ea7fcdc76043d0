package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.Addresses.Address;
import inet.ipaddr.IPAddress;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Finds a request's client: the nearest hop that is not a trusted proxy. */
public final class ClientAddresses {
    /** Stands for a peer without an IP address, as on a Unix socket. */
    public static final Address UNKNOWN = new Address("", "unknown", false, false);

    private static final Log LOG = LogFactory.getLog(ClientAddresses.class);

    private final Addresses addresses;
    private final Proxies proxies;
    private final boolean rfc7239;
    private volatile boolean watchingForProxy;

    public ClientAddresses(Addresses addresses, Proxies proxies) {
        this.addresses = addresses;
        this.proxies = proxies;
        this.rfc7239 = proxies.header().equalsIgnoreCase("Forwarded");
        this.watchingForProxy = !proxies.known();
    }

    public Address of(SocketPeer peer) {
        Address client = Objects.requireNonNullElse(addresses.read(peer.address()), UNKNOWN);
        if (!client.trusted()) {
            return client;
        }
        for (String hop : ForwardedHops.nearestFirst(peer.forwardedLines(), rfc7239)) {
            Address address = addresses.read(hop);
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

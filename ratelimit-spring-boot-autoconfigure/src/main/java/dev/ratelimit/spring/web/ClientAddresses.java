package dev.ratelimit.spring.web;

import dev.ratelimit.spring.web.Addresses.Address;
import inet.ipaddr.IPAddress;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Finds a request's client: the nearest hop that is not a trusted proxy. */
final class ClientAddresses {
    /** Stands for a peer without an IP address, as on a Unix socket. */
    static final Address UNKNOWN = new Address("", "unknown", false, false);

    private static final Log LOG = LogFactory.getLog(ClientAddresses.class);

    private final Addresses addresses;
    private final WebSettings.Proxies proxies;
    private final boolean rfc7239;
    private volatile boolean watchingForProxy;

    ClientAddresses(Addresses addresses, WebSettings.Proxies proxies) {
        this.addresses = addresses;
        this.proxies = proxies;
        this.rfc7239 = proxies.header().equalsIgnoreCase("Forwarded");
        this.watchingForProxy = !proxies.known();
    }

    Address of(HttpServletRequest request) {
        Arrival arrival = Arrival.of(request, proxies.header(), proxies.rewrittenByServer());
        Address client = Objects.requireNonNullElse(addresses.read(arrival.peer()), UNKNOWN);
        if (!client.trusted()) {
            return client;
        }
        for (String hop : ForwardedHops.nearestFirst(arrival.forwardedLines(), rfc7239)) {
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
    void watchForProxy(HttpServletRequest request) {
        if (watchingForProxy
                && (request.getHeader(proxies.header()) != null || request.getHeader("Forwarded") != null)) {
            IPAddress peer =
                    Addresses.parse(Arrival.of(request, proxies.header(), false).peer());
            if (peer != null && AddressRanges.PRIVATE.contains(peer)) {
                watchingForProxy = false;
                LOG.warn("A forwarded request came from " + peer + ", so all anonymous callers behind that proxy"
                        + " share one budget. Set ratelimit.trusted-proxies to private or to the proxy's range,"
                        + " or to none if clients connect directly.");
            }
        }
    }
}

package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.Addresses.Address;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Logs the remedy when the traffic shows that a proxy is taken for the client. Any client can send a forwarding header,
 * so a warning is repeated hourly: a false one must not use up a true one.
 */
final class ProxyWarnings {
    private static final Log LOG = LogFactory.getLog(ProxyWarnings.class);

    private static final long REPEAT_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final List<String> USUAL_HEADERS = List.of("X-Forwarded-For", "Forwarded", "X-Real-IP");

    /** Behind a proxy every request has hops left over, so this many different ones in a row are taken as a sign. */
    private static final int CLIENTS_IN_A_ROW = 3;

    /** A proxy that writes another header does so from the start, and later requests are spared the search. */
    private static final int REQUESTS_SEARCHED = 1000;

    private final Proxies proxies;
    private final Set<List<String>> unreadInARow = ConcurrentHashMap.newKeySet();
    private final AtomicInteger searched = new AtomicInteger();
    private final AtomicLong quietUntil = new AtomicLong(System.nanoTime());

    ProxyWarnings(Proxies proxies) {
        this.proxies = proxies;
    }

    /** The header named nobody beyond the client, as it should. */
    void allHopsRead() {
        if (!unreadInARow.isEmpty()) {
            unreadInARow.clear();
        }
    }

    /** The header goes on beyond the address that was taken for the client. */
    void hopsLeftOver(Address client, List<String> headerLines) {
        if (isQuiet()) {
            return;
        }
        unreadInARow.add(headerLines);
        if (!proxies.known() || unreadInARow.size() >= CLIENTS_IN_A_ROW) {
            unreadInARow.clear();
            warn(
                    client.callerId() + " is taken for the client, but " + proxies.header() + " names others behind it."
                            + " If it is your proxy, its clients share one budget",
                    "Set ratelimit.trusted-proxies to include it, or ratelimit.trusted-hops to the number of proxies in"
                            + " front (2 for Google's load balancer). If it is not yours, change nothing");
        }
    }

    void hopUnreadable(Address proxy) {
        if (!isQuiet()) {
            warn(
                    "The trusted proxy " + proxy.callerId() + " passed on an entry of " + proxies.header()
                            + " that is no address, and such clients share its budget",
                    "Have it write the client's IP address, or name another header in ratelimit.client-ip-header");
        }
    }

    void searchForOtherHeaders(InboundRequest request) {
        if (searched.get() >= REQUESTS_SEARCHED) {
            return;
        }
        searched.incrementAndGet();
        if (request.peer().forwardedLines().isEmpty()) {
            USUAL_HEADERS.stream()
                    .filter(header -> !header.equalsIgnoreCase(proxies.header()) && request.header(header) != null)
                    .findFirst()
                    .ifPresent(header -> warn(
                            "A request has " + header + " but not " + proxies.header()
                                    + ". If your proxy wrote it, its clients share one budget",
                            "Set ratelimit.client-ip-header to " + header + ", and name the proxy in"
                                    + " ratelimit.trusted-proxies. If you have no such proxy, change nothing"));
        }
    }

    private boolean isQuiet() {
        return System.nanoTime() - quietUntil.get() < 0;
    }

    private void warn(String finding, String remedy) {
        long until = quietUntil.get();
        long now = System.nanoTime();
        if (now - until >= 0 && quietUntil.compareAndSet(until, now + REPEAT_NANOS)) {
            LOG.warn(finding + ". " + remedy + ".");
        }
    }
}

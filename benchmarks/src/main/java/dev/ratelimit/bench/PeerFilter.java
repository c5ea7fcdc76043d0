package dev.ratelimit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** The least that a filter must do to answer as the starter does. It trusts the forwarded address unchecked. */
final class PeerFilter extends HttpFilter {
    private final Function<String[], Contender.Verdict> peer;
    private final List<Tier> tiers;
    private final String capacity;
    private final String endOfBody;

    PeerFilter(Function<String[], Contender.Verdict> peer, Scenario scenario) {
        this.peer = peer;
        tiers = scenario.tiers;
        Tier first = tiers.get(0);
        capacity = Long.toString(first.limit().capacity());
        endOfBody = "\",\"policy\":\"" + scenario.policyName(first) + "\",\"limit\":\"" + first.limit() + "\"}}";
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String[] callers = new String[tiers.size()];
        for (int tier = 0; tier < callers.length; tier++) {
            callers[tier] = Objects.requireNonNull(tiers.get(tier).callerFrom(request::getHeader));
        }
        Contender.Verdict verdict = peer.apply(callers);
        String wait = Long.toString(verdict.waitSeconds());
        response.setHeader("RateLimit-Limit", capacity);
        response.setHeader("RateLimit-Remaining", Long.toString(verdict.remaining()));
        response.setHeader("RateLimit-Reset", wait);
        if (verdict.allowed()) {
            chain.doFilter(request, response);
            return;
        }
        byte[] body = ("{\"error\":{\"code\":\"rate_limited\",\"message\":\"Too many requests. Retry in " + wait
                        + (verdict.waitSeconds() == 1 ? " second." : " seconds.") + endOfBody)
                .getBytes(UTF_8);
        response.setStatus(429);
        response.setHeader("Retry-After", wait);
        response.setHeader("Cache-Control", "no-store");
        response.setContentType("application/json");
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}

package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.http.WebSettings;
import jakarta.servlet.http.HttpServletRequest;
import java.security.Principal;
import org.springframework.http.HttpHeaders;
import org.springframework.web.cors.CorsUtils;

/** Which requests and callers are never limited. */
final class Exemptions {
    private final WebSettings settings;

    Exemptions(WebSettings settings) {
        this.settings = settings;
    }

    /** With credentials, an exempt path or a made-up preflight would be a place to guess passwords. */
    boolean coverRequest(Route route, HttpServletRequest request) {
        return (route.exempt() || isPreflight(request))
                && request.getHeader(HttpHeaders.AUTHORIZATION) == null
                && request.getHeader(settings.apiKeyHeader()) == null;
    }

    /** A browser's preflight has no body or cookie. A servlet that passes every method on would act on one that did. */
    private static boolean isPreflight(HttpServletRequest request) {
        return CorsUtils.isPreFlightRequest(request)
                && request.getContentLengthLong() <= 0
                && request.getHeader(HttpHeaders.TRANSFER_ENCODING) == null
                && request.getHeader(HttpHeaders.COOKIE) == null;
    }

    boolean coverCaller(Callers callers, Gate.Stage stage, HttpServletRequest request) {
        if (settings.addresses().anyExempt() && callers.address(request).exempt()) {
            return true;
        }
        if (settings.exemptUsers().isEmpty()) {
            return false;
        }
        Principal user = stage == Gate.Stage.BEFORE_AUTHENTICATION ? Users.remembered(request) : Users.current(request);
        return user != null && user.getName() != null && settings.exemptUsers().contains(user.getName());
    }
}

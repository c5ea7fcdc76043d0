package dev.ratelimit.spring.actuate;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.text.Names;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;

/**
 * {@code /actuator/ratelimit}. Public so that security rules can name it: {@code
 * EndpointRequest.to(RateLimitEndpoint.class)}.
 *
 * <p>Look-ups are POSTs, to keep caller ids out of URLs, and a read-only default would have Actuator remove them. So
 * the endpoint guards the operations that change something itself.
 */
@WebEndpoint(id = RateLimitEndpoint.ID)
public final class RateLimitEndpoint {
    static final String ID = "ratelimit";
    static final Resource DASHBOARD = new ClassPathResource("dashboard.html", RateLimitEndpoint.class);

    private static final MimeType HTML = MimeType.valueOf("text/html;charset=UTF-8");

    private final Reports reports;
    private final Lookups lookups;
    private final RefusalSearch refusals;
    private final Changes changes;
    private final EndpointAccess access;

    RateLimitEndpoint(
            Reports reports, Lookups lookups, RefusalSearch refusals, Changes changes, EndpointAccess access) {
        this.reports = reports;
        this.lookups = lookups;
        this.refusals = refusals;
        this.changes = changes;
        this.access = access;
    }

    @ReadOperation
    Map<String, Object> summary(SecurityContext reader) {
        return OperationResponseBody.of(reports.summary(reader));
    }

    /** Takes the rest of the path, so that a trailing slash makes no difference. */
    @ReadOperation(produces = {MimeTypeUtils.APPLICATION_JSON_VALUE, MimeTypeUtils.TEXT_HTML_VALUE})
    WebEndpointResponse<Object> read(
            @Selector(match = Selector.Match.ALL_REMAINING) String page, Fields query, SecurityContext reader) {
        try {
            return switch (page) {
                case "" -> json(200, reports.summary(reader));
                case "dashboard" -> new WebEndpointResponse<>(DASHBOARD, HTML);
                case "live" -> json(200, reports.live(query.optional("policy").orElse(""), reader));
                case "overrides" -> json(200, Map.of("overrides", reports.overrides(reader)));
                default -> notFound(page, "GET takes dashboard, live or overrides");
            };
        } catch (IllegalArgumentException e) {
            return error(400, "invalid_request", String.valueOf(e.getMessage()));
        }
    }

    @WriteOperation(produces = MimeTypeUtils.APPLICATION_JSON_VALUE)
    WebEndpointResponse<Object> post(
            @Selector(match = Selector.Match.ALL_REMAINING) String action, Fields fields, SecurityContext reader) {
        try {
            return switch (action) {
                case "usage" -> ifShownTo(reader, () -> lookups.usage(fields));
                case "explain" -> ifShownTo(reader, () -> lookups.explain(fields));
                case "refusals" ->
                    RefusalSearch.namesCaller(fields)
                            ? ifShownTo(reader, () -> refusals.search(fields, reader))
                            : json(200, refusals.search(fields, reader));
                case "reset" -> ifGranted(() -> changes.reset(fields));
                case "override" ->
                    ifGranted(() -> access.callers().filter(changes.override(fields, reader.getPrincipal()), reader));
                case "remove-override" -> ifGranted(() -> changes.removeOverride(fields));
                default -> notFound(action, "POST takes usage, explain, refusals, reset, override or remove-override");
            };
        } catch (IllegalArgumentException e) {
            return error(400, "invalid_request", String.valueOf(e.getMessage()));
        } catch (StoreUnavailableException e) {
            return error(503, "rate_limiter_unavailable", String.valueOf(e.getMessage()));
        }
    }

    /** A look-up tells whether a name or an API key is in use. */
    private WebEndpointResponse<Object> ifShownTo(SecurityContext reader, Supplier<Map<String, ?>> lookUp) {
        return access.callers().showsCallersTo(reader)
                ? json(200, lookUp.get())
                : error(
                        403,
                        "callers_hidden",
                        "Callers are not shown to you. By default that takes signing in; see "
                                + CallerVisibility.SETTING);
    }

    private WebEndpointResponse<Object> ifGranted(Supplier<Map<String, ?>> change) {
        return access.changesGranted()
                ? json(200, change.get())
                : error(
                        403,
                        "read_only",
                        "Changes are off. Secure this endpoint, then set " + EndpointAccess.SETTING + "=unrestricted");
    }

    private static WebEndpointResponse<Object> notFound(String segment, String choices) {
        return error(404, "not_found", "There is no " + Names.quote(segment) + ". " + choices);
    }

    private static WebEndpointResponse<Object> error(int status, String code, String message) {
        return json(status, Map.of("error", Map.of("code", code, "message", message)));
    }

    private static WebEndpointResponse<Object> json(int status, Map<String, ?> body) {
        return new WebEndpointResponse<>(OperationResponseBody.of(body), status, MimeTypeUtils.APPLICATION_JSON);
    }
}

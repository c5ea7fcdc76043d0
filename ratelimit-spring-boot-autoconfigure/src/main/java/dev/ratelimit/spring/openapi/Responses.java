package dev.ratelimit.spring.openapi;

import dev.ratelimit.Refusal;
import dev.ratelimit.spring.http.BodyStyle;
import dev.ratelimit.spring.http.HeaderStyle;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.ArraySchema;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.http.HttpHeaders;

/** Adds the limiter's headers and refusals to a document's responses. What the application wrote there is kept. */
final class Responses {
    private static final String SCHEMA = "RateLimitRefusal";

    private final OpenAPI document;
    private final HeaderStyle headerStyle;
    private final @Nullable BodyStyle bodyStyle;

    /** The body's style is null if the application writes the body, which is then unknown. */
    Responses(OpenAPI document, HeaderStyle headerStyle, @Nullable BodyStyle bodyStyle) {
        this.document = document;
        this.headerStyle = headerStyle;
        this.bodyStyle = bodyStyle;
    }

    void addTo(Operation operation, OperationLimits limits) {
        if (operation.getResponses() == null) {
            operation.setResponses(new ApiResponses());
        }
        ApiResponses responses = operation.getResponses();
        if (limits.showInAdmittedResponses()) {
            responses.replaceAll((status, response) -> with(limitHeaders(), response));
        }
        addRefusal(responses, "429", "Too many requests.", limitHeaders());
        if (limits.denyInOutage()) {
            addRefusal(responses, "503", "The rate limiter is unavailable.", new LinkedHashMap<>());
        }
    }

    private void addRefusal(ApiResponses responses, String status, String description, Map<String, Header> headers) {
        headers.put(HttpHeaders.RETRY_AFTER, number("Seconds to wait. Absent if the request could never fit."));
        ApiResponse response = responses.computeIfAbsent(
                status, absent -> new ApiResponse().description(description).content(body()));
        responses.put(status, with(headers, response));
    }

    /** A copy, since springdoc gives all operations the same object for a controller advice's response. */
    private static ApiResponse with(Map<String, Header> headers, ApiResponse response) {
        if (response.get$ref() != null || headers.isEmpty()) {
            return response;
        }
        ApiResponse copy = new ApiResponse();
        BeanUtils.copyProperties(response, copy);
        if (response.getHeaders() != null) {
            headers.putAll(response.getHeaders());
        }
        return copy.headers(headers);
    }

    private Map<String, Header> limitHeaders() {
        List<Header> described = switch (headerStyle) {
            case STANDARD -> counters("Seconds until the limit is whole again or, on a 429, until the request fits.");
            case LEGACY ->
                counters("When the limit is whole again or, on a 429, when the request fits, in epoch seconds.");
            case STRUCTURED ->
                List.of(
                        text("The tightest limit, with its tokens left (r) and the seconds until its reset (t)."),
                        text("Each limit, with its quota (q) and its window in seconds (w)."));
            case NONE -> List.of();
        };
        Map<String, Header> headers = new LinkedHashMap<>();
        for (int i = 0; i < described.size(); i++) {
            headers.put(headerStyle.headerNames().get(i), described.get(i));
        }
        return headers;
    }

    private static List<Header> counters(String reset) {
        return List.of(number("The capacity of the tightest limit."), number("Its tokens left."), number(reset));
    }

    private static Header number(String description) {
        return new Header().description(description).schema(new IntegerSchema().format("int64"));
    }

    private static Header text(String description) {
        return new Header().description(description).schema(new StringSchema());
    }

    private @Nullable Content body() {
        if (bodyStyle == null) {
            return null;
        }
        boolean problem = bodyStyle == BodyStyle.PROBLEM;
        document.schema(SCHEMA, problem ? problemSchema() : errorSchema());
        return new Content()
                .addMediaType(
                        problem ? "application/problem+json" : "application/json",
                        new MediaType().schema(new Schema<>().$ref(SCHEMA)));
    }

    private static Schema<?> errorSchema() {
        return object(List.of(Map.entry(
                "error",
                object(List.of(
                                Map.entry("code", code()),
                                Map.entry("message", new StringSchema()),
                                Map.entry("policy", new StringSchema())))
                        .addProperty("limit", limit()))));
    }

    private static Schema<?> problemSchema() {
        return object(List.of(
                        Map.entry("type", new StringSchema().format("uri")),
                        Map.entry("title", new StringSchema()),
                        Map.entry("status", new IntegerSchema()),
                        Map.entry("detail", new StringSchema()),
                        Map.entry("code", code()),
                        Map.entry("violated-policies", new ArraySchema().items(new StringSchema()))))
                .addProperty("limit", limit());
    }

    private static Schema<?> object(List<Map.Entry<String, Schema<?>>> required) {
        ObjectSchema object = new ObjectSchema();
        for (Map.Entry<String, Schema<?>> property : required) {
            object.addProperty(property.getKey(), property.getValue());
            object.addRequiredItem(property.getKey());
        }
        return object;
    }

    private static Schema<?> limit() {
        return new StringSchema()
                .description("The limit that refused, such as 200/month. A block or an outage has none.");
    }

    private static Schema<?> code() {
        StringSchema code = new StringSchema();
        for (Refusal refusal : Refusal.values()) {
            code.addEnumItem(refusal.code());
        }
        return code;
    }
}

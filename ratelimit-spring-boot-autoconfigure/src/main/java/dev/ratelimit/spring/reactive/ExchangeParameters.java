package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.BoundParameter;
import dev.ratelimit.spring.http.Forms;
import dev.ratelimit.spring.http.Route;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.codec.multipart.FormFieldPart;
import org.springframework.http.codec.multipart.Part;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import reactor.core.publisher.Mono;

/** A request's parameters, from its query, its form and its upload. */
final class ExchangeParameters {
    private static final MultiValueMap<String, String> NO_FIELDS = new LinkedMultiValueMap<>();

    private final ReactiveInbound request;
    private final Answers answers;
    private final @Nullable GuardedExchange body;

    /** The keys that were read from the query of an upload which had not been parsed. */
    private final Set<String> unchecked = new HashSet<>(2);

    private volatile @Nullable MultiValueMap<String, Part> parts;

    ExchangeParameters(ReactiveInbound request, Answers answers, @Nullable GuardedExchange body) {
        this.request = request;
        this.answers = answers;
        this.body = body;
    }

    /** {@code @RequestParam} reads only the query, and form login only the form, so the two must agree. */
    @Nullable
    String first(String name) {
        boolean inUpload = isInUpload(name);
        if (request.isUpload() && !inUpload && parts == null) {
            unchecked.add(name);
        }
        String inBody = request.isUpload() ? inUpload || parts != null ? part(name) : null : fields().getFirst(name);
        String inQuery = query().getFirst(name);
        return inQuery == null || inBody == null
                ? inQuery == null ? inBody : inQuery
                : BoundParameter.agreed(name, List.of(inQuery, inBody));
    }

    /** A key in the query spares reading the upload, which the handler may want to stream. */
    Collection<String> names(boolean withUpload) {
        Set<String> names = new LinkedHashSet<>(query().keySet());
        MultiValueMap<String, Part> parsed = parts;
        names.addAll(
                request.isUpload() ? withUpload && parsed != null ? parsed.keySet() : Set.of() : fields().keySet());
        return names;
    }

    boolean isInUpload(String name) {
        return request.isUpload() && query().getFirst(name) == null;
    }

    @Nullable
    String part(String name) {
        if (body == null || !request.isUpload()) {
            return null;
        }
        if (parts == null && isInUpload(name)) {
            // The handler meets a broken upload's error too, and may have its own answer to that.
            parts = answers.to(
                    "parts",
                    () -> GuardedExchange.guard(body.getMultipartData()).onErrorComplete());
        }
        MultiValueMap<String, Part> parsed = parts;
        Part part = parsed == null ? null : parsed.getFirst(name);
        if (part instanceof FormFieldPart field) {
            return field.value();
        }
        return part == null ? null : answers.to(part, () -> textOf(part));
    }

    /**
     * Throws if an upload that the application has had parsed disagrees with the keys that were read from the query.
     */
    void check(MultiValueMap<String, Part> parsed, Route route) {
        parts = parsed;
        unchecked.forEach(name -> BoundParameter.read(name, request, route, true));
    }

    private static Mono<String> textOf(Part part) {
        return DataBufferUtils.join(part.content(), Forms.MAX_PART_BYTES)
                .map(buffer -> {
                    String text = buffer.toString(StandardCharsets.UTF_8);
                    DataBufferUtils.release(buffer);
                    return text;
                })
                .onErrorMap(DataBufferLimitException.class, e -> Forms.partTooLong(part.name()));
    }

    private MultiValueMap<String, String> query() {
        return request.exchange().getRequest().getQueryParams();
    }

    private MultiValueMap<String, String> fields() {
        return Objects.requireNonNullElse(
                body == null || !request.hasFormBody() ? null : answers.to("fields", body::fields), NO_FIELDS);
    }
}

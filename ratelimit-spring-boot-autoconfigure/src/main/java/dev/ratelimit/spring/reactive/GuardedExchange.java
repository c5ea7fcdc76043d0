package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.Forms;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.codec.multipart.Part;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.i18n.AcceptHeaderLocaleContextResolver;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * An exchange whose body the limiter and the application's resolvers can read without taking it from the handler, or
 * from a gateway's upstream. A body can be read only once, so this keeps what is read {@linkplain #guard under guard},
 * and gives it out again. What the limiter never asks for is left alone.
 */
final class GuardedExchange extends ServerWebExchangeDecorator {
    private static final String GUARD = GuardedExchange.class.getName();
    private static final HttpStatusCode TOO_LARGE = HttpStatusCode.valueOf(413);

    private final ServerHttpRequest request;
    private final ServerCodecConfigurer codecs;
    private final int maxBytes;

    /** The body, once it has been asked for under guard. Empty if an earlier filter had read it. */
    private volatile @Nullable Mono<byte[]> kept;

    private volatile @Nullable ServerWebExchange parser;
    private volatile boolean uploadUsedUp;
    private volatile Function<MultiValueMap<String, Part>, Mono<?>> uploadCheck = Mono::just;

    GuardedExchange(ServerWebExchange exchange, ServerCodecConfigurer codecs, int maxBytes) {
        super(exchange);
        this.codecs = codecs;
        this.maxBytes = maxBytes;
        request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return Flux.deferContextual(GuardedExchange.this::body);
            }
        };
    }

    /** Whatever the reader takes of the body is kept. */
    static <T> Mono<T> guard(Mono<T> reader) {
        return reader.contextWrite(context -> context.put(GUARD, true));
    }

    /** The check runs whenever the application has an upload parsed, and its error fails that. */
    void checkUpload(Function<MultiValueMap<String, Part>, Mono<?>> check) {
        uploadCheck = check;
    }

    /**
     * The fields as WebFlux reads them. Clients label raw bodies as forms, so one that it rejects is read leniently.
     */
    Mono<MultiValueMap<String, String>> fields() {
        return guard(getFormData())
                .onErrorResume(rejected -> keep().map(bytes -> Forms.decode(new String(bytes, charset()), charset()))
                        .switchIfEmpty(Mono.error(rejected)));
    }

    @Override
    public ServerHttpRequest getRequest() {
        return request;
    }

    @Override
    public Mono<MultiValueMap<String, String>> getFormData() {
        return Mono.deferContextual(context -> kept != null || (context.hasKey(GUARD) && !isUpload())
                ? parse(ServerWebExchange::getFormData)
                : super.getFormData());
    }

    @Override
    public Mono<MultiValueMap<String, Part>> getMultipartData() {
        return Mono.deferContextual(context -> {
            boolean guarded = context.hasKey(GUARD) && isUpload();
            long length = request.getHeaders().getContentLength();
            if (kept != null || (guarded && length >= 0 && length <= maxBytes)) {
                return checked(parse(ServerWebExchange::getMultipartData), guarded);
            }
            // It may not fit the heap. WebFlux keeps the parts on disk, but the bytes as they were sent are gone.
            uploadUsedUp |= guarded;
            return checked(super.getMultipartData(), guarded);
        });
    }

    /** Deletes the files that parsing a kept upload has left. WebFlux deletes only those of its own exchange. */
    @SuppressWarnings("FutureReturnValueIgnored") // The response has been sent, so nobody waits for it.
    void deleteParts() {
        ServerWebExchange parsed = parser;
        if (parsed != null) {
            parsed.cleanupMultipart().toFuture();
        }
    }

    private Mono<MultiValueMap<String, Part>> checked(Mono<MultiValueMap<String, Part>> parts, boolean guarded) {
        return guarded ? parts : parts.delayUntil(uploadCheck);
    }

    private Flux<DataBuffer> body(ContextView context) {
        if (uploadUsedUp) {
            return Flux.error(new ResponseStatusException(
                    TOO_LARGE,
                    "The upload has a rate limit's key in it, so it needs a Content-Length of at most " + maxBytes
                            + " bytes. Send the key in the query instead."));
        }
        return kept == null && !context.hasKey(GUARD)
                ? getDelegate().getRequest().getBody()
                : keep().map(getResponse().bufferFactory()::wrap).flux();
    }

    /** Has WebFlux parse the kept body. If an earlier filter read the body, the exchange has what that parsed. */
    private <T> Mono<T> parse(Function<ServerWebExchange, Mono<T>> data) {
        return keep().map(bytes -> parser()).defaultIfEmpty(getDelegate()).flatMap(data);
    }

    private synchronized ServerWebExchange parser() {
        ServerWebExchange known = parser;
        if (known == null) {
            known = new DefaultServerWebExchange(
                    request, getResponse(), exchange -> getSession(), codecs, new AcceptHeaderLocaleContextResolver());
            parser = known;
        }
        return known;
    }

    private synchronized Mono<byte[]> keep() {
        Mono<byte[]> known = kept;
        if (known == null) {
            known = DataBufferUtils.join(getDelegate().getRequest().getBody(), maxBytes)
                    .map(this::bytesOf)
                    .onErrorMap(
                            DataBufferLimitException.class,
                            e -> new ResponseStatusException(TOO_LARGE, Forms.UNREADABLE_BODY))
                    .onErrorComplete(IllegalStateException.class)
                    .cache();
            kept = known;
        }
        return known;
    }

    private byte[] bytesOf(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        DataBufferUtils.release(buffer.read(bytes));
        if (hasType(MediaType.APPLICATION_FORM_URLENCODED_VALUE)
                && Forms.hasTooManyFields(new String(bytes, StandardCharsets.ISO_8859_1))) {
            throw new DataBufferLimitException("Too many fields");
        }
        return bytes;
    }

    private Charset charset() {
        MediaType type = request.getHeaders().getContentType();
        return Objects.requireNonNullElse(type == null ? null : type.getCharset(), StandardCharsets.UTF_8);
    }

    private boolean isUpload() {
        return hasType("multipart/");
    }

    private boolean hasType(String start) {
        return StringUtils.startsWithIgnoreCase(request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE), start);
    }
}

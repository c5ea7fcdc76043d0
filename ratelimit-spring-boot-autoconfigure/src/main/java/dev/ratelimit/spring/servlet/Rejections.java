package dev.ratelimit.spring.servlet;

import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.http.BodyStyle;
import dev.ratelimit.spring.http.WebSettings;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/** Answers a refused request. It never calls {@code sendError}, whose error page Spring Security could turn into a 401. */
final class Rejections {
    private static final String QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded";
    private static final long MAX_JITTER_SECONDS = 60;

    private final WebSettings settings;
    private final LimitHeaders headers;
    private final RefusalCors cors;
    private final @Nullable RejectionWriter writer;
    private final Map<String, String> jsonNames = new ConcurrentHashMap<>();

    Rejections(WebSettings settings, LimitHeaders headers, RefusalCors cors, @Nullable RejectionWriter writer) {
        this.settings = settings;
        this.headers = headers;
        this.cors = cors;
        this.writer = writer;
    }

    void write(Decision decision, HttpServletRequest request, HttpServletResponse response) throws IOException {
        Refusal refusal = Objects.requireNonNull(decision.refusal());
        int status = refusal == Refusal.RATE_LIMITER_UNAVAILABLE ? 503 : 429;
        response.resetBuffer();
        response.setStatus(status);
        if (!headers.write(decision, response)) {
            headers.clear(response);
        }
        long retrySeconds = jittered(LimitHeaders.seconds(decision.retryAfter()));
        if (refusal != Refusal.COST_EXCEEDS_LIMIT && refusal != Refusal.BLOCKED) {
            response.setHeader(HttpHeaders.RETRY_AFTER, Long.toString(retrySeconds));
        }
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        if (request.getHeader(HttpHeaders.ORIGIN) != null) {
            cors.apply(request, response);
            headers.expose(response);
        }
        if (writer != null) {
            writer.write(request, response, decision);
        } else if (settings.body() == BodyStyle.PROBLEM) {
            send(problem(decision, refusal, status, retrySeconds), MediaType.APPLICATION_PROBLEM_JSON_VALUE, response);
        } else {
            send(error(decision, refusal, retrySeconds), MediaType.APPLICATION_JSON_VALUE, response);
        }
    }

    /** Spreads the retries of callers who were refused together. */
    private long jittered(long seconds) {
        long spread = Math.max(1, Math.min(seconds / 10, MAX_JITTER_SECONDS));
        return settings.retryJitter() ? seconds + ThreadLocalRandom.current().nextLong(spread + 1) : seconds;
    }

    private String error(Decision decision, Refusal refusal, long retrySeconds) {
        return "{\"error\":{\"code\":\"" + code(refusal) + "\",\"message\":\"" + message(refusal, retrySeconds)
                + "\",\"policy\":" + json(Objects.requireNonNull(decision.budget())) + "}}";
    }

    private String problem(Decision decision, Refusal refusal, int status, long retrySeconds) {
        String violated = decision.budgets().stream()
                .filter(budget -> budget.refusal() != null && !budget.shadow())
                .map(this::json)
                .distinct()
                .collect(Collectors.joining(","));
        return "{\"type\":\"" + (status == 429 ? QUOTA_EXCEEDED : "about:blank")
                + "\",\"title\":\"" + HttpStatus.valueOf(status).getReasonPhrase()
                + "\",\"status\":" + status
                + ",\"detail\":\"" + message(refusal, retrySeconds)
                + "\",\"code\":\"" + code(refusal)
                + "\",\"violated-policies\":[" + violated + "]}";
    }

    private static String code(Refusal refusal) {
        return refusal.name().toLowerCase(Locale.ROOT);
    }

    private static String message(Refusal refusal, long retrySeconds) {
        String retry = " Retry in " + retrySeconds + (retrySeconds == 1 ? " second." : " seconds.");
        return switch (refusal) {
            case RATE_LIMITED -> "Too many requests." + retry;
            case COST_EXCEEDS_LIMIT -> "This request costs more than the limit ever allows.";
            case BLOCKED -> "This caller is blocked.";
            case RATE_LIMITER_UNAVAILABLE -> "The rate limiter is unavailable." + retry;
        };
    }

    private String json(Budget budget) {
        return jsonNames.computeIfAbsent(
                budget.policy().name(), name -> JsonWriter.standard().writeToString(name));
    }

    private static void send(String body, String contentType, HttpServletResponse response) throws IOException {
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        response.setContentType(contentType);
        try {
            ServletOutputStream out = response.getOutputStream();
            response.setContentLength(bytes.length);
            out.write(bytes);
        } catch (IllegalStateException writerInUse) {
            // A servlet took the writer before it threw the refusal.
            response.getWriter().write(body);
        }
    }
}

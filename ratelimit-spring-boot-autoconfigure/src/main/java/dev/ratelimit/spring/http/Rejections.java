package dev.ratelimit.spring.http;

import dev.ratelimit.Budget;
import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/** Words the answer to a refused request. */
final class Rejections {
    private static final String QUOTA_EXCEEDED = "https://iana.org/assignments/http-problem-types#quota-exceeded";
    private static final long MAX_JITTER_SECONDS = 60;

    private final HttpProperties settings;
    private final LimitHeaders headers;
    private final Map<String, String> jsonNames = new ConcurrentHashMap<>();

    Rejections(HttpProperties settings, LimitHeaders headers) {
        this.settings = settings;
        this.headers = headers;
    }

    /** Sets the headers, and returns the rest. */
    Rejection of(Decision decision, ResponseHeaders response) {
        Refusal refusal = Objects.requireNonNull(decision.refusal());
        int status = refusal == Refusal.RATE_LIMITER_UNAVAILABLE ? 503 : 429;
        if (!headers.write(decision, response)) {
            headers.clear(response);
        }
        long seconds = LimitHeaders.seconds(decision.retryAfter());
        // Places come free one by one, so there is no common moment to spread callers away from.
        long retrySeconds = refusal == Refusal.TOO_MANY_CONCURRENT ? seconds : jittered(seconds);
        if (refusal != Refusal.COST_EXCEEDS_LIMIT && refusal != Refusal.BLOCKED) {
            response.set(HttpHeaders.RETRY_AFTER, Long.toString(retrySeconds));
        }
        response.set(HttpHeaders.CACHE_CONTROL, "no-store");
        return settings.body() == BodyStyle.PROBLEM
                ? new Rejection(
                        status,
                        MediaType.APPLICATION_PROBLEM_JSON_VALUE,
                        problem(decision, refusal, status, retrySeconds))
                : new Rejection(status, MediaType.APPLICATION_JSON_VALUE, error(decision, refusal, retrySeconds));
    }

    /** Spreads the retries of callers who were refused together. */
    private long jittered(long seconds) {
        long spread = Math.max(1, Math.min(seconds / 10, MAX_JITTER_SECONDS));
        return settings.retryJitter() ? seconds + ThreadLocalRandom.current().nextLong(spread + 1) : seconds;
    }

    private String error(Decision decision, Refusal refusal, long retrySeconds) {
        return "{\"error\":{\"code\":\"" + code(refusal) + "\",\"message\":\"" + message(refusal, retrySeconds)
                + "\",\"policy\":" + json(Objects.requireNonNull(decision.budget())) + limitField(decision) + "}}";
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
                + "\",\"violated-policies\":[" + violated + "]" + limitField(decision) + "}";
    }

    /** A limit's text needs no escaping. */
    private static String limitField(Decision decision) {
        Budget budget = Objects.requireNonNull(decision.budget());
        return Objects.requireNonNull(budget.refusal()).isByLimit() ? ",\"limit\":\"" + budget.limit() + "\"" : "";
    }

    private static String code(Refusal refusal) {
        return refusal.name().toLowerCase(Locale.ROOT);
    }

    private static String message(Refusal refusal, long retrySeconds) {
        String retry = " Retry in " + retrySeconds + (retrySeconds == 1 ? " second." : " seconds.");
        return switch (refusal) {
            case RATE_LIMITED -> "Too many requests." + retry;
            case TOO_MANY_CONCURRENT -> "Too many requests at the same time." + retry;
            case COST_EXCEEDS_LIMIT -> "This request costs more than the limit ever allows.";
            case BLOCKED -> "This caller is blocked.";
            case RATE_LIMITER_UNAVAILABLE -> "The rate limiter is unavailable." + retry;
        };
    }

    private String json(Budget budget) {
        return jsonNames.computeIfAbsent(
                budget.policy().name(), name -> JsonWriter.standard().writeToString(name));
    }
}

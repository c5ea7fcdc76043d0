package dev.ratelimit.spring.actuate;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.text.Names;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** Answers {@code POST refusals}. It throws {@link IllegalArgumentException} on bad input. */
final class RefusalSearch {
    private static final int ENOUGH_ROWS = 500;

    private final RateLimiter limiter;
    private final Callers callers;
    private final RefusalHistory history;
    private final CallerVisibility visibility;

    RefusalSearch(RateLimiter limiter, Callers callers, RefusalHistory history, CallerVisibility visibility) {
        this.limiter = limiter;
        this.callers = callers;
        this.history = history;
        this.visibility = visibility;
    }

    static boolean namesCaller(Fields fields) {
        return Callers.FIELDS.stream().anyMatch(fields::has);
    }

    Map<String, Object> search(Fields fields, SecurityContext reader) {
        Policy policy = fields.allowOnly(Callers.FIELDS, "policy", "before")
                .optional("policy")
                .map(limiter::policy)
                .orElse(null);
        Instant before =
                fields.optional("before").map(RefusalSearch::parseInstant).orElse(null);
        RefusalHistory.Result result;
        if (namesCaller(fields)) {
            Map<Policy, String> fingerprints = fingerprintsBy(fields, policy);
            result = history.search(
                    fingerprints.values().stream().distinct().toList(),
                    row -> fingerprints.entrySet().stream()
                            .anyMatch(wanted -> row.fingerprint().equals(wanted.getValue())
                                    && RefusalHistory.isOn(wanted.getKey(), row)),
                    before,
                    ENOUGH_ROWS);
        } else if (policy != null) {
            result = history.search(
                    List.of(RefusalPage.wordFor(policy.id())),
                    row -> RefusalHistory.isOn(policy, row),
                    before,
                    ENOUGH_ROWS);
        } else {
            throw new IllegalArgumentException("Give a 'policy', the fields that name a caller, or both");
        }
        List<Policy> policies = limiter.policies();
        Map<String, Object> answer = new LinkedHashMap<>();
        answer.put(
                "refusals",
                visibility.filter(
                        result.found().stream()
                                .map(found -> describe(found, policies))
                                .toList(),
                        reader));
        Views.putIfPresent(answer, "next", Objects.toString(result.next(), null));
        return answer;
    }

    /**
     * Each policy's key makes another caller of the same fields, and so another fingerprint. A global policy has no
     * callers, so it is searched only if it is named.
     */
    private Map<Policy, String> fingerprintsBy(Fields fields, @Nullable Policy only) {
        Optional<String> given = fields.optional("fingerprint").map(String::strip);
        if (given.isPresent()
                && Stream.of("caller", "apiKey", "user", "address").anyMatch(fields::has)) {
            throw new IllegalArgumentException("Give 'fingerprint' alone, or name the caller without it");
        }
        Map<Policy, String> fingerprints = new HashMap<>();
        for (Policy policy : only == null ? limiter.policies() : List.of(only)) {
            given.or(() -> (only == null
                                    ? callers.inRequest(policy, fields).filter(caller -> !policy.isGlobal())
                                    : Optional.of(callers.required(policy, fields)))
                            .map(caller -> limiter.fingerprint(policy.name(), caller)))
                    .ifPresent(fingerprint -> fingerprints.put(policy, fingerprint));
        }
        if (fingerprints.isEmpty()) {
            throw new IllegalArgumentException(
                    "These fields name no caller of any policy. Add a 'policy' to learn which it needs");
        }
        return fingerprints;
    }

    private static Map<String, Object> describe(RefusalHistory.Found found, List<Policy> policies) {
        RefusalPage.Row row = found.row();
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("at", found.at().toString());
        view.put(
                "policy",
                policies.stream()
                        .filter(policy -> RefusalHistory.isOn(policy, row))
                        .map(Policy::name)
                        .findAny()
                        .orElse(row.cause().policy()));
        view.put("limit", row.cause().limit());
        view.put("route", row.cause().route());
        view.put("count", row.count());
        view.put("instance", row.instance());
        view.put("code", row.cause().code());
        view.put("shadow", row.cause().shadow());
        view.put("plan", row.cause().plan());
        view.put("fingerprint", row.fingerprint());
        view.values().removeIf(""::equals);
        return view;
    }

    private static Instant parseInstant(String text) {
        try {
            return Instant.parse(text.strip());
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    Names.quote(text) + " is not a time; write one such as 2027-01-31T09:30:00Z", e);
        }
    }
}

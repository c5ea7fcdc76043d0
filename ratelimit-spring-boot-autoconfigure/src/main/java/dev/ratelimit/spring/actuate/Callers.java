package dev.ratelimit.spring.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.spring.actuate.MostRefused.Seat;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Names callers to the operator without giving a secret away, and reads the operator's names for them. */
final class Callers {
    static final List<String> FIELDS = List.of("caller", "fingerprint", "apiKey", "user", "address", "plan");
    static final int LISTED = 20;

    private static final int LONGEST_SHOWN_NAME = 100;
    private static final Caller EVERYONE = Caller.of("");

    private final RateLimiter limiter;
    private final MostRefused mostRefused;
    private final RefusalHistory history;
    private final PolicyKeys keys;

    Callers(RateLimiter limiter, MostRefused mostRefused, RefusalHistory history, PolicyKeys keys) {
        this.limiter = limiter;
        this.mostRefused = mostRefused;
        this.history = history;
        this.keys = keys;
    }

    List<Map<String, Object>> mostRefused() {
        return mostRefused.recent().stream()
                .collect(Collectors.groupingBy(seat -> List.of(seat.policy().id(), fingerprintOf(seat))))
                .values()
                .stream()
                .map(seats -> Map.entry(
                        seats.get(0),
                        seats.stream().mapToLong(seat -> seat.refusals().sum()).sum()))
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(LISTED)
                .map(counted -> describe(counted.getKey(), counted.getValue()))
                .toList();
    }

    /** The caller that the fields name on one policy, or none if they name nobody. */
    Optional<Caller> optional(Policy policy, Fields fields) {
        boolean byParts = fields.has("apiKey") || fields.has("user") || fields.has("address");
        if (Stream.of(
                                fields.has("caller") && !(byParts && isOnePart(policy, fields)),
                                fields.has("fingerprint"),
                                byParts)
                        .filter(given -> given)
                        .count()
                > 1) {
            throw new IllegalArgumentException(
                    "Name the caller in one way: 'caller', 'fingerprint', or 'apiKey', 'user' and 'address'");
        }
        if (!byParts) {
            return byId(policy, fields)
                    .or(() -> fields.optional("fingerprint")
                            .map(print -> byFingerprint(policy, print.strip()))
                            .map(seen -> fields.has("plan") && !seen.isAnonymous()
                                    ? (seen.isFingerprint() ? seen : Caller.of(seen.id()))
                                            .withPlan(fields.required("plan"))
                                    : seen));
        }
        boolean byAddress = !fields.has("apiKey")
                && !fields.has("user")
                && keys.partsOf(policy).size() == 1;
        return Optional.of((byAddress ? keys.callerOf(policy, fields) : inRequest(policy, fields))
                .orElseThrow(() -> unnamed(policy)));
    }

    Caller required(Policy policy, Fields fields) {
        return optional(policy, fields)
                .filter(caller -> !isOnePart(policy, fields))
                .or(() -> inRequest(policy, fields))
                .orElseThrow(() -> unnamed(policy));
    }

    /** Who a request with these fields would be to a policy, or none if they do not tell. */
    Optional<Caller> inRequest(Policy policy, Fields fields) {
        if (policy.isGlobal()) {
            return Optional.of(EVERYONE);
        }
        if (meaningOfCaller(policy, fields) == null) {
            return keys.otherPartsOf(policy).isEmpty() ? keys.callerOf(policy, fields) : Optional.empty();
        }
        if (!isOnePart(policy, fields)) {
            return byId(policy, fields);
        }
        return keys.otherPartsOf(policy).size() == 1 ? keys.callerOf(policy, fields) : Optional.empty();
    }

    /** The key, or the part of one, that the field {@code caller} stands for on this policy. Null if it is not used. */
    @Nullable
    String meaningOfCaller(Policy policy, Fields fields) {
        List<Key.Part> others = keys.otherPartsOf(policy);
        String key = Objects.requireNonNullElse(keys.of(policy), "");
        boolean hasOwnFields =
                others.isEmpty() && !key.isEmpty() && (fields.has("apiKey") || fields.has("user") || key.equals("ip"));
        if (!fields.has("caller") || policy.isGlobal() || hasOwnFields) {
            return null;
        }
        return isOnePart(policy, fields) && others.size() == 1 ? others.get(0).toString() : key;
    }

    /** The fields that would name a caller of this policy. */
    String needs(Policy policy) {
        List<Key.Part> parts = keys.partsOf(policy);
        int others = keys.otherPartsOf(policy).size();
        if (others > 1 || others == parts.size()) {
            return "'caller', the id that the policy is given" + (others > 1 ? ", with + between its parts" : "");
        }
        String fields = parts.stream().map(PolicyKeys::fieldOf).collect(Collectors.joining(" and "));
        return fields.contains("address") || others > 0 ? fields : fields + ", or 'address' for an anonymous caller";
    }

    /** Whether {@code caller} is too short to be the whole id of a joined key. No request would have that budget. */
    private boolean isOnePart(Policy policy, Fields fields) {
        return fields.optional("caller")
                .filter(id -> StringUtils.countOccurrencesOf(id, "+") + 1
                        < keys.partsOf(policy).size())
                .isPresent();
    }

    private IllegalArgumentException unnamed(Policy policy) {
        return new IllegalArgumentException(
                "To name a caller of " + Names.quote(policy.name()) + ", give " + needs(policy));
    }

    private Optional<Caller> byId(Policy policy, Fields fields) {
        return fields.optional("caller")
                .map(id -> Caller.of(id, fields.orNull("plan")))
                .map(caller -> keys.foldsNames(policy) ? folded(policy, caller) : caller);
    }

    /** An expression may also give a {@link Caller}, which keeps its case. So an id that is in use as typed stays. */
    private Caller folded(Policy policy, Caller typed) {
        Decision found = limiter.peek(policy.name(), typed);
        boolean isInUse = found.refusal() == Refusal.RATE_LIMITED
                || found.budgets().stream().anyMatch(budget -> Objects.requireNonNullElse(budget.used(), 0L) > 0);
        return isInUse ? typed : typed.withId(Key.fold(typed.id().strip()));
    }

    /**
     * Redis keeps usage by fingerprint, so any stored refusal leads to it. The memory store keeps usage by id, which a
     * hash does not give back, so there the caller must still be among the most refused.
     */
    private Caller byFingerprint(Policy policy, String fingerprint) {
        boolean shared = limiter.sharedPages().isPresent();
        return mostRefused.recent().stream()
                .filter(seat -> seat.policy().id().equals(policy.id())
                        && fingerprintOf(seat).equals(fingerprint))
                .max(Comparator.comparingLong(Seat::minute))
                .map(Seat::caller)
                .or(() -> shared ? history.callerWith(policy, fingerprint) : Optional.empty())
                .orElseThrow(() -> new IllegalArgumentException(
                        "No caller with that fingerprint was refused by " + Names.quote(policy.name()) + " in the last "
                                + (shared ? "day" : MostRefused.MINUTES + " minutes") + ". Give " + needs(policy)));
    }

    private Map<String, Object> describe(Seat seat, long refusals) {
        String id = seat.caller().id();
        Map<String, Object> view = new LinkedHashMap<>();
        view.put("policy", seat.policy().name());
        if (keys.isName(seat.policy(), seat.caller())) {
            // The field that finds this caller again: as a 'caller', an address would be a key or user of that name.
            view.put(
                    seat.caller().isAnonymous() ? "address" : "caller",
                    id.length() > LONGEST_SHOWN_NAME ? id.substring(0, LONGEST_SHOWN_NAME) + "..." : id);
        }
        view.put("fingerprint", fingerprintOf(seat));
        view.put("refusals", refusals);
        return view;
    }

    private String fingerprintOf(Seat seat) {
        return limiter.fingerprint(seat.policy().name(), seat.caller());
    }
}

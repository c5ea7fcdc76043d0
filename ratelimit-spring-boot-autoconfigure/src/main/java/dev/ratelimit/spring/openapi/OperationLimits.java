package dev.ratelimit.spring.openapi;

import dev.ratelimit.Count;
import dev.ratelimit.Limit;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.http.RouteInspector.Applied;
import dev.ratelimit.text.Names;
import dev.ratelimit.text.PeriodUnit;
import io.swagger.v3.oas.models.Operation;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;

/** The enforced policies on one operation, as Markdown for people and as an extension for programs. */
final class OperationLimits {
    private final List<Applied> enforced;
    private final LimitsInForce inForce;

    OperationLimits(List<Applied> applied, LimitsInForce inForce) {
        this.enforced = applied.stream()
                .filter(each -> inForce.limitsAnyone(each.policy()))
                .sorted(Comparator.comparingDouble(each -> requestsAtOnce(each, inForce)))
                .toList();
        this.inForce = inForce;
    }

    /** How many requests a new caller can send at once. The policy that allows the fewest is the tightest. */
    private static double requestsAtOnce(Applied applied, LimitsInForce inForce) {
        double cost = applied.policy().count() == Count.COST && applied.costResolver() == null ? applied.cost() : 1;
        return inForce.on(applied.policy()).stream()
                .mapToDouble(limit -> limit.capacity() / (limit.isConcurrent() ? 1 : cost))
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    boolean isEmpty() {
        return enforced.isEmpty();
    }

    /** A global policy, or one that counts failures, sets headers only when it refuses. */
    boolean showInAdmittedResponses() {
        return enforced.stream()
                .anyMatch(each ->
                        !each.policy().isGlobal() && !each.policy().count().countsFailures());
    }

    boolean denyInOutage() {
        return enforced.stream().anyMatch(each -> each.policy().onOutage() == OnOutage.DENY);
    }

    void describeIn(Operation operation) {
        String own = StringUtils.hasText(operation.getDescription()) ? operation.getDescription() + "\n\n" : "";
        operation.setDescription(enforced.stream()
                .map(this::sentences)
                .collect(Collectors.joining("\n- ", own + "**Rate limits**\n\n- ", "")));
        operation.addExtension(
                "x-ratelimit", enforced.stream().map(this::fields).toList());
    }

    private String sentences(Applied applied) {
        Policy policy = applied.policy();
        StringJoiner text = new StringJoiner(" ");
        text.add(inWords(inForce.on(policy)) + " " + whose(applied) + ".");
        inForce.plansOf(policy)
                .forEach((plan, limits) -> text.add("Plan " + literal(plan) + ": " + inWords(limits) + "."));
        if (inForce.on(policy).stream().anyMatch(Limit::isConcurrent)) {
            text.add("A request is concurrent until its response ends.");
        }
        text.add(
                switch (policy.count()) {
                    case COST ->
                        applied.costResolver() == null
                                ? "A request costs " + applied.cost() + "."
                                : "The cost depends on the request.";
                    case REQUESTS -> "A request costs 1.";
                    case FAILURES -> "Only failed requests count.";
                    case BAD_CREDENTIALS -> "Only failed authentications count.";
                    case SUCCESSES -> "Only successful requests count.";
                });
        if (!policy.ban().isZero()) {
            text.add("A caller who goes over is banned for " + banOf(policy) + ".");
        }
        return text.toString();
    }

    private Map<String, Object> fields(Applied applied) {
        Policy policy = applied.policy();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("policy", policy.name());
        fields.put("limit", texts(inForce.on(policy)));
        fields.put("key", applied.key());
        fields.put("algorithm", policy.algorithm().toString());
        fields.put("count", Names.dashed(policy.count()));
        if (applied.costResolver() == null) {
            fields.put("cost", applied.cost());
        }
        if (!policy.ban().isZero()) {
            fields.put("ban", banOf(policy));
        }
        if (!policy.plans().isEmpty()) {
            Map<String, List<String>> plans = new LinkedHashMap<>();
            inForce.plansOf(policy).forEach((plan, limits) -> plans.put(plan, texts(limits)));
            fields.put("plans", plans);
        }
        return fields;
    }

    private static String banOf(Policy policy) {
        PeriodUnit unit = PeriodUnit.dividing(policy.ban());
        long count = policy.ban().dividedBy(unit.length);
        // A limit leaves out the 1, as in 60/min, but a duration needs it.
        return (count == 1 ? "1" : "") + unit.format(count);
    }

    private static String whose(Applied applied) {
        return applied.policy().isGlobal()
                ? "for all callers together"
                : applied.key().startsWith("#")
                        ? "per caller that the request names"
                        : Arrays.stream(applied.key().split("\\+"))
                                .map(OperationLimits::keyPart)
                                .collect(Collectors.joining(" and ", "per ", ""));
    }

    private static String keyPart(String part) {
        String name = literal(part.substring(part.indexOf(':') + 1));
        return switch (part.split(":", 2)[0]) {
            case "api-key" -> "API key";
            case "ip" -> "IP address";
            case "header" -> name + " header";
            case "param", "path" -> name + " parameter";
            case "bean" -> "caller";
            default -> name;
        };
    }

    private static String inWords(List<Limit> limits) {
        return limits.isEmpty()
                ? "unlimited"
                : limits.stream()
                        .sorted(Comparator.comparingLong(Limit::capacity))
                        .map(Limit::toString)
                        .collect(Collectors.joining(" and "));
    }

    private static List<String> texts(List<Limit> limits) {
        return limits.stream().map(Limit::toString).toList();
    }

    /** Keeps Markdown from reading a name as markup. */
    private static String literal(String name) {
        return name.replaceAll("[\\\\`*_~&<>\\[\\]]", "\\\\$0");
    }
}

package dev.ratelimit.spring.autoconfigure;

import static dev.ratelimit.spring.policy.InvalidSettingException.reading;

import dev.ratelimit.Algorithm;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.autoconfigure.RateLimitProperties.PolicyProperties;
import dev.ratelimit.spring.http.AddressRanges;
import dev.ratelimit.spring.http.Addresses;
import dev.ratelimit.spring.http.Proxies;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.PolicySettings;
import dev.ratelimit.spring.policy.PolicySettings.Configured;
import dev.ratelimit.spring.policy.Statuses;
import dev.ratelimit.spring.policy.UrlPattern;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.Names;
import dev.ratelimit.text.TypedText;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The one place where properties become policies. It needs no servlet API. */
final class PolicyCompiler {
    private static final Duration OUTGOING_MAX_WAIT = Duration.ofSeconds(30);
    private static final Duration LONGEST_SPACED_PERIOD = Duration.ofMinutes(1);

    private final RateLimitProperties properties;
    private final Environment environment;
    private final Proxies proxies;
    private final Addresses addresses;
    private final List<Configured> configured = new ArrayList<>();

    PolicyCompiler(RateLimitProperties properties, Environment environment) {
        this.properties = properties;
        this.environment = environment;
        ProxySettings proxySettings = new ProxySettings(properties, environment);
        proxies = proxySettings.proxies();
        addresses = new Addresses(
                (int) inRange("ipv6-prefix", properties.ipv6Prefix(), 1, 128),
                proxySettings.trusted(),
                reading(
                        "ratelimit.exempt.ips",
                        () -> AddressRanges.parse(properties.exempt().ips())));
        oneSpellingEach(properties.policies()).forEach((name, policy) -> configured.add(compile(name, policy)));
        settings().requireSecretFor(properties.apiKeyHeader(), "ratelimit.api-key-header");
    }

    PolicySettings settings() {
        return new PolicySettings(
                List.copyOf(configured),
                properties.mode(),
                addresses::callerId,
                proxies::requireKnown,
                StringUtils.hasText(properties.keySecret()),
                properties.apiKeyHeader());
    }

    Addresses addresses() {
        return addresses;
    }

    Proxies proxies() {
        return proxies;
    }

    static long inRange(String setting, long value, long least, long most) {
        if (value < least || value > most) {
            throw new InvalidSettingException(
                    "ratelimit." + setting, "'" + value + "' is out of range; write " + least + " to " + most);
        }
        return value;
    }

    private Configured compile(String name, PolicyProperties given) {
        String prefix = "ratelimit.policies." + name + ".";
        Key key = withPlanFrom(key(prefix + "key", given), prefix + "plan-from", given.planFrom());
        Statuses refundOn = reading(prefix + "refund-on", () -> Statuses.parse(given.refundOn()));
        Policy.Builder policy = key.applyTo(Policy.named(name), addresses::callerId)
                .algorithm(Objects.requireNonNullElse(given.algorithm(), Algorithm.TOKEN_BUCKET))
                .count(given.count())
                .mode(Objects.requireNonNullElse(given.mode(), properties.mode()))
                .onOutage(given.onOutage());
        ifGiven(given.maxWait(), prefix + "max-wait", text -> policy.maxWait(Durations.parse(text)));
        ifGiven(given.ban(), prefix + "ban", text -> policy.ban(Durations.parse(text)));
        ifGiven(given.tolerance(), prefix + "tolerance", text -> policy.tolerance(percentage(text)));
        ifGiven(given.zone(), prefix + "zone", text -> policy.zone(zone(text)));
        try {
            policy.limit(rejoined(given.limit()));
            if (!given.urls().isEmpty()) {
                policy.pausable();
                if (!StringUtils.hasText(given.maxWait())) {
                    requireWaiting(
                            Objects.requireNonNullElse(given.algorithm(), Algorithm.TOKEN_BUCKET),
                            prefix + "algorithm");
                    policy.maxWait(OUTGOING_MAX_WAIT);
                }
            }
            Map<String, List<String>> plans = oneSpellingEach(given.plans());
            for (String plan : inWrittenOrder(plans.keySet(), prefix + "plans")) {
                requireReachable(plan, key, prefix);
                policy.plan(plan, rejoined(plans.getOrDefault(plan, List.of())));
            }
            if (!given.urls().isEmpty() && given.algorithm() == null) {
                policy.algorithm(outgoingAlgorithm(policy.build(), prefix + "limit"));
            }
            return new Configured(
                    policy.build(),
                    key,
                    given.paths(),
                    given.exclude(),
                    urls(prefix + "urls", given, key),
                    refundOn,
                    given.usedFromJava());
        } catch (InvalidPolicyException e) {
            String value = switch (e.setting()) {
                case "max-wait" -> given.maxWait();
                case "ban" -> given.ban();
                case "tolerance" -> given.tolerance();
                case "zone" -> given.zone();
                default -> null;
            };
            throw new InvalidSettingException(
                    prefix + e.setting(), (value == null ? "" : Names.quote(value) + " cannot apply: ") + e.problem());
        }
    }

    /** Only zero may go without its sign, since 0.1 could be a tenth or a thousandth. */
    private static double percentage(String text) {
        String squeezed = TypedText.squeeze(text);
        if (!squeezed.matches("0|\\d*\\.?\\d+%")) {
            throw new IllegalArgumentException(
                    Names.quote(text) + " is not a percentage; write one such as 5% or 0.5%");
        }
        return Double.parseDouble(squeezed.replace("%", "")) / 100;
    }

    private static Key key(String property, PolicyProperties given) {
        String text = given.key();
        if (text != null && !text.isBlank()) {
            return reading(property, () -> Key.parse(text));
        }
        if (!given.paths().isEmpty()) {
            throw new InvalidSettingException(
                    property, "it is missing, and a policy with paths needs it; write api-key, user, ip or global");
        }
        return given.urls().isEmpty() ? Key.USER : Key.GLOBAL;
    }

    /**
     * A full token bucket of 10/s sends 19 calls in its first second, which a partner's 10/s would refuse, so a rate is
     * spaced evenly. A quota is not: 1000/day would be one call every 86 s.
     */
    private static Algorithm outgoingAlgorithm(Policy policy, String property) {
        List<Limit> limits = Stream.concat(Stream.of(policy.limits()), policy.plans().values().stream())
                .flatMap(List::stream)
                .filter(limit -> !limit.isConcurrent() && !limit.periodName().contains("month"))
                .toList();
        long rates = limits.stream()
                .filter(limit -> limit.period().compareTo(LONGEST_SPACED_PERIOD) <= 0)
                .count();
        if (limits.stream().anyMatch(limit -> limit.capacity() != limit.tokens()) || rates == 0) {
            return Algorithm.TOKEN_BUCKET;
        }
        if (rates < limits.size()) {
            throw new InvalidSettingException(
                    property,
                    "outgoing calls are spaced evenly on a limit of up to a minute, but not on a longer one; give each a policy of its own, or write the algorithm");
        }
        return Algorithm.LEAKY_BUCKET;
    }

    private static void requireWaiting(Algorithm algorithm, String property) {
        if (!algorithm.canThrottle()) {
            throw new InvalidSettingException(
                    property,
                    algorithm
                            + " cannot queue outgoing calls; use leaky-bucket or token-bucket, or write max-wait: 0s to fail them at once");
        }
    }

    private static List<UrlPattern> urls(String property, PolicyProperties given, Key key) {
        List<UrlPattern> urls = reading(
                property, () -> given.urls().stream().map(UrlPattern::new).toList());
        if (!urls.isEmpty() && !(given.paths().isEmpty() && given.exclude().isEmpty())) {
            throw new InvalidSettingException(
                    property,
                    "they name outgoing calls, and paths and exclude name inbound requests; give each a policy of its own");
        }
        for (String variable : key.names(Key.Kind.PATH)) {
            if (!urls.stream().allMatch(url -> url.hasVariable(variable))) {
                throw new InvalidSettingException(
                        property,
                        "the key " + key + " needs a variable that one of " + urls + " lacks; add {" + variable + "}");
            }
        }
        return urls;
    }

    private static Key withPlanFrom(Key key, String property, @Nullable String text) {
        return text == null || text.isBlank() ? key : reading(property, () -> key.withPlanFrom(text));
    }

    private static void requireReachable(String plan, Key key, String prefix) {
        if (!key.canBeOn(plan)) {
            throw new InvalidSettingException(
                    prefix + "plans." + plan,
                    "no caller could be on the plan " + Names.quote(plan) + " with the key " + key
                            + "; use key: user for plans by role, plan-from: claim:<name>, or key: bean:<name> with a CallerResolver that names the plan");
        }
    }

    /** Spring splits a value at its commas, and the parser must see {@code 1,000/h} whole to name the fault. */
    private static String[] rejoined(List<String> limits) {
        return limits.isEmpty() ? new String[0] : new String[] {String.join(",", limits)};
    }

    /**
     * {@code PERKEY} in a variable and {@code per-key} in a file bind to two entries with the same content. The later
     * is the file's, which has the readable spelling.
     */
    private static <T> Map<String, T> oneSpellingEach(Map<String, T> bound) {
        Map<String, T> kept = new LinkedHashMap<>();
        bound.forEach((name, value) -> {
            kept.keySet().removeIf(other -> Names.canonical(other).equals(Names.canonical(name)));
            kept.put(name, value);
        });
        return kept;
    }

    /**
     * A user with several roles is on the first plan that fits, so the order matters. Spring moves a plan to the front
     * when a variable or a profile changes it, and this restores the order of the file that defined it.
     */
    private List<String> inWrittenOrder(Set<String> plans, String property) {
        ConfigurationPropertyName parent = ConfigurationPropertyName.adapt(property, '.');
        List<String> order = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (plans.size() > 1 && source instanceof IterableConfigurationPropertySource names) {
                order.addAll(
                        0,
                        names.stream()
                                .filter(parent::isAncestorOf)
                                .map(name -> name.getElement(parent.getNumberOfElements(), Form.UNIFORM))
                                .toList());
            }
        }
        return plans.stream()
                .sorted(Comparator.comparingInt(plan -> order.indexOf(Names.canonical(plan))))
                .toList();
    }

    private static void ifGiven(@Nullable String text, String property, Function<String, Policy.Builder> setter) {
        if (text != null && !text.isBlank()) {
            reading(property, () -> setter.apply(text.strip()));
        }
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(text::equalsIgnoreCase)
                    .findAny()
                    .orElse(text));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    Names.quote(text) + " is not a time zone; write one such as Europe/Paris or UTC", e);
        }
    }
}

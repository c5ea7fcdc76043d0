package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Count;
import dev.ratelimit.Mode;
import dev.ratelimit.OnOutage;
import dev.ratelimit.spring.http.BodyStyle;
import dev.ratelimit.spring.http.HeaderStyle;
import dev.ratelimit.spring.http.HttpProperties;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code ratelimit.*} properties as they were written. Limits, durations and costs are text here, since Spring's
 * conversions would take a bare 60 for milliseconds and 1.5 for 1.
 *
 * @param enabled Whether to limit at all. If not, Redis is never asked and the RateLimiter bean admits everything.
 * @param mode Mode of the policies that do not set their own.
 * @param store Where usage is kept.
 * @param namespace Applications share budgets only within a namespace. Defaults to spring.application.name,
 *     and policies on Redis need one of the two.
 * @param policies Policies by name.
 * @param costs Costs by path. The first match wins, also over an annotation's fixed cost.
 * @param apiKeyHeader Header that the key api-key reads. With Authorization, the scheme is dropped.
 * @param keySecret Secret for the hash of caller ids, without which addresses and names can be recovered from
 *     Redis. All instances need the same one.
 * @param trustedProxies Proxies whose word on the client's address is taken: addresses, CIDR ranges, private or none.
 * @param trustedHops Number of proxies in front, the connection's peer included, in place of trusted-proxies.
 * @param clientIpHeader Header in which trusted proxies name the client. Defaults to X-Forwarded-For.
 * @param ipv6Prefix Number of leading bits that make IPv6 addresses one caller.
 * @param headers Response headers that describe the limit.
 * @param body Body of a refusal.
 * @param retryJitter Whether to add up to a tenth to Retry-After, so that refused callers do not return together.
 * @param maxWaiting Most requests to queue at once. Defaults to a quarter of the server's threads, or to
 *     10,000 on WebFlux or virtual threads. On virtual threads it is at most half of Tomcat's connections.
 */
@ConfigurationProperties(RateLimitProperties.PREFIX)
public record RateLimitProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("enforce") Mode mode,
        @DefaultValue("redis") StoreType store,
        @Nullable String namespace,
        @DefaultValue Map<String, PolicyProperties> policies,
        @DefaultValue List<CostProperties> costs,
        @DefaultValue("X-API-Key") String apiKeyHeader,
        @Nullable String keySecret,
        @DefaultValue List<String> trustedProxies,
        @Nullable Integer trustedHops,
        @Nullable String clientIpHeader,
        @DefaultValue("64") int ipv6Prefix,
        @DefaultValue Exempt exempt,
        @DefaultValue("standard") HeaderStyle headers,
        @DefaultValue("json") BodyStyle body,
        @DefaultValue("true") boolean retryJitter,
        @Nullable Integer maxWaiting,
        @DefaultValue Redis redis,
        @DefaultValue Memory memory)
        implements HttpProperties {

    static final String PREFIX = "ratelimit";

    /** Where usage is kept. */
    public enum StoreType {
        /** In Redis, shared by all instances. */
        REDIS,
        /** In this instance alone. */
        MEMORY
    }

    /** Whose clock times usage in Redis. */
    public enum ClockSource {
        /** Redis's own. */
        SERVER,
        /** Each instance's, for services that forbid TIME in scripts. */
        CLIENT
    }

    /**
     * One policy.
     *
     * @param limit One limit or several, such as 60/min, 10/s burst 50 or 3 concurrent. All must hold.
     * @param key Whose budget it is. Required with paths. It defaults to global with urls, and otherwise to user.
     * @param algorithm How the limit is counted. It defaults to token-bucket, or with urls to leaky-bucket for a limit
     *     of up to a minute without a burst.
     * @param paths Requests that the policy applies to, each [METHOD ]pattern.
     * @param exclude Requests that it does not apply to, each [METHOD ]pattern.
     * @param urls Outgoing calls that the policy applies to, each a pattern such as https://api.partner.example/**.
     * @param usedFromJava Whether code passes the policy to RateLimiter, so that start-up need not warn that it is
     *     unused.
     * @param count What is counted.
     * @param maxWait Longest time to queue a request instead of refusing it. Defaults to 30s with urls.
     * @param plans Other limits, or unlimited, by plan.
     * @param planFrom Claim that gives the caller's plan, as claim:plan, in place of roles and resolvers.
     * @param refundOn Statuses, such as 304, or classes, such as 5xx, whose requests are refunded.
     * @param ban Shortest time that a caller who exceeds the limit stays refused.
     * @param mode Whether refusals take effect. Defaults to ratelimit.mode.
     * @param onOutage What to do while Redis cannot be asked.
     * @param tolerance Part of a limit, such as 5%, by which all instances together may exceed it to spare trips to
     *     Redis.
     * @param zone Time zone in which days and months begin.
     */
    public record PolicyProperties(
            @DefaultValue List<String> limit,
            @Nullable String key,
            @Nullable Algorithm algorithm,
            @DefaultValue List<String> paths,
            @DefaultValue List<String> exclude,
            @DefaultValue List<String> urls,
            @DefaultValue("false") boolean usedFromJava,
            @DefaultValue("cost") Count count,
            @Nullable String maxWait,
            @DefaultValue Map<String, List<String>> plans,
            @Nullable String planFrom,
            @DefaultValue List<String> refundOn,
            @Nullable String ban,
            @Nullable Mode mode,
            @DefaultValue("local") OnOutage onOutage,
            @Nullable String tolerance,
            @Nullable String zone) {}

    /**
     * The cost of some requests.
     *
     * @param paths Requests with this cost, each [METHOD ]pattern.
     * @param cost Tokens that each takes.
     */
    public record CostProperties(
            @DefaultValue List<String> paths, @Nullable String cost) implements HttpProperties.PathCost {}

    /**
     * What is never limited.
     *
     * @param paths Requests that are never limited, each [METHOD ]pattern.
     * @param ips Client addresses and CIDR ranges that are never limited.
     * @param users Names of users who are never limited.
     */
    public record Exempt(
            @DefaultValue List<String> paths,
            @DefaultValue List<String> ips,
            @DefaultValue List<String> users) implements HttpProperties.Exempted {}

    /**
     * How Redis is used. Where it is comes from {@code spring.data.redis.*}.
     *
     * @param timeout How long Redis may leave a call unanswered before an outage begins.
     * @param shards Number of slots to spread callers over on Redis Cluster.
     * @param clock Whose clock times usage.
     */
    public record Redis(
            @DefaultValue("500ms") String timeout,
            @DefaultValue("1") int shards,
            @DefaultValue("server") ClockSource clock) {}

    /**
     * Usage that is kept in this instance.
     *
     * @param maxSize Most heap for callers' budgets. The default is an eighth of the largest heap.
     * @param maxCallers Most budgets to keep, whatever their size.
     */
    public record Memory(
            @Nullable DataSize maxSize, @Nullable Long maxCallers) {}

    /** Leaves out the secret. */
    @Override
    public String toString() {
        return "RateLimitProperties" + policies.keySet();
    }
}

package dev.ratelimit.spring.actuate;

import static dev.ratelimit.testing.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.atIndex;
import static org.assertj.core.api.Assertions.tuple;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A servlet and a reactive instance on one Redis with four shards, under the documented ACL. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FleetTest {
    private RedisProcess redis;
    private TcpProxy toA;
    private WebApp a;
    private WebApp b;

    @BeforeAll
    void start() throws IOException {
        redis = RedisProcess.start();
        redis.run(Files.readAllLines(Path.of("../docs/redis.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .findFirst()
                .orElseThrow());
        toA = new TcpProxy(redis.port());
        a = instance(toA.port()).start();
        b = instance(redis.port()).reactive().start();
    }

    @AfterAll
    void stop() {
        a.close();
        b.close();
        toA.close();
        redis.close();
    }

    @BeforeEach
    void leaveEarlierTestsBehind() {
        flush();
        advance(Duration.ofDays(2));
    }

    @Test
    void theFleetsFiguresAreTheSumOnEitherInstance() {
        int before = JsonPath.read(b.get("/actuator/ratelimit").body(), "$.fleet.requests.rejected");
        a.statuses(5, "/v1/items/1", key("sum"));
        advance(Duration.ofMinutes(2));
        b.statuses(3, "/v1/items/1", key("other"));
        flush();

        for (WebApp instance : List.of(a, b)) {
            DocumentContext live =
                    JsonPath.parse(instance.get("/actuator/ratelimit/live").body());
            assertThat(live.read("$.summary.fleet.requests.rejected", Integer.class))
                    .isEqualTo(before + 4);
            assertThat(live.<Object>read("$.summary.fleet.policies['per-key'].rejectionRate"))
                    .isEqualTo(Map.of("1m", 1 / 3.0, "5m", 0.5, "15m", 0.5));
            assertThat(live.<List<Integer>>read("$.history.requests.rejected"))
                    .hasSize(60)
                    .contains(3, atIndex(35))
                    .endsWith(1);
        }
    }

    @Test
    void refusalsReachOtherInstancesByThemselvesAndAreGatheredByMinute() {
        Instant first = a.clock().instant();
        a.statuses(2 + 3, "/v1/items/1", key("sk_SECRET"));
        b.statuses(2, "/v1/items/2", key("sk_SECRET"));
        a.statuses(3, "/v1/items/1", key("someone-else"));
        advance(Duration.ofSeconds(70));
        a.get("/v1/items/1", key("sk_SECRET"));

        eventually()
                .untilAsserted(() -> assertThat(refusals(b, "{'apiKey':'sk_SECRET'}"))
                        .extracting("at", "policy", "limit", "route", "count")
                        .containsExactly(
                                tuple(first.plusSeconds(70).toString(), "per-key", "2/day", "GET /v1/items/{id}", 1),
                                tuple(first.toString(), "per-key", "2/day", "GET /v1/items/{id}", 5)));
        assertThat(refusals(b, "{'policy':'per-key'}"))
                .hasSize(3)
                .first()
                .extracting("instance")
                .isEqualTo(a.bean(Traffic.class).instance());
        assertThat(refusals(b, "{'apiKey':'innocent'}")).isEmpty();
        assertThat(redis.commands().keys("*refusals*")).isNotEmpty().allSatisfy(page -> {
            assertThat(redis.commands().get(page)).doesNotContain("SECRET");
            assertThat(redis.commands().ttl(page)).isBetween(86_000L, 86_460L);
        });

        advance(Duration.ofHours(23));
        assertThat(refusals(b, "{'apiKey':'sk_SECRET','before':'" + first.plusSeconds(60) + "'}"))
                .hasSize(1);
        advance(Duration.ofMinutes(62));
        assertThat(refusals(b, "{'apiKey':'sk_SECRET'}")).isEmpty();
    }

    @Test
    void aFingerprintWorksOnAnInstanceThatNeverSawItsCaller() {
        for (int i = 0; i < 8; i++) {
            Caller caller = i % 2 == 0
                    ? Caller.of("tenant-" + i, "pro")
                    : Caller.of("tenant-" + i).withLimits("7/day");
            int limit = i % 2 == 0 ? 5 : 7;
            a.limiter().tryAcquire("jobs", caller, limit);
            assertThat(a.limiter().tryAcquire("jobs", caller).allowed()).isFalse();
            flush();
            String named = "{'policy':'jobs','fingerprint':'" + a.limiter().fingerprint("jobs", caller) + "'";

            assertThat(JsonPath.<Map<String, Object>>read(
                            post(b, "usage", named + "}").body(), "$.budgets[0]"))
                    .containsAllEntriesOf(Map.of(
                            "limit",
                            limit + "/day",
                            "used",
                            limit,
                            "resetsAt",
                            a.clock().instant().plus(Duration.ofDays(1)).toString()));
            assertThat(post(b, "override", named + ",'limit':'9/day'}").body()).doesNotContain("\"caller\"");
            assertThat(b.limiter().peek("jobs", caller).remaining()).isEqualTo(9 - limit);
            post(b, "reset", named + "}");
            assertThat(b.limiter().peek("jobs", caller).remaining()).isEqualTo(9);
        }
        assertThat(post(b, "usage", "{'policy':'jobs','fingerprint':'AAAAAAAAAAAAAAAA'}")
                        .body())
                .contains("in the last day");
    }

    @Test
    void aFingerprintMeetsThePatternsThatMatchItsCallerAlsoThoseMadeAfterItsRefusal() {
        Map<String, String> limits =
                Map.of("acme+ann", "8/day", "acme+eu+bob", "6/day", "rival+ann", "4/day", "rival+bob", "1/day");
        limits.keySet().forEach(id -> a.limiter().tryAcquire("jobs", id, 2));
        flush();
        Map.of("acme+*", "8/day", "*+ann", "4/day", "acme+eu+*", "6/day")
                .forEach((pattern, limit) -> b.limiter()
                        .overrides()
                        .on("jobs")
                        .callers(pattern)
                        .duration(Duration.ofDays(1))
                        .setLimit(Limit.parseAll(limit)));

        limits.forEach((id, limit) -> {
            String named = "{'policy':'jobs','fingerprint':'" + a.limiter().fingerprint("jobs", Caller.of(id)) + "'}";
            assertThat(JsonPath.<String>read(post(b, "usage", named).body(), "$.budgets[0].limit"))
                    .as(id)
                    .isEqualTo(limit);
        });
    }

    @Test
    void customersWhoAreRefusedOnceInTheMiddleOfAFloodHaveTheirOwnRows() {
        List<String> customers =
                IntStream.range(0, 100).mapToObj(i -> "customer-" + i).toList();
        customers.forEach(customer -> a.limiter().tryAcquire("jobs", customer));
        advance(Duration.ofSeconds(1));

        // More than the recorder can remember, and each refused more often than a customer.
        RefusalRecorder recorder = a.bean(RefusalRecorder.class);
        RateLimiter flooded = RateLimiter.builder(MemoryStore.create())
                .policy(a.limiter().policy("jobs"))
                .eventListener(recorder)
                .build();
        for (int i = 0; i < 200_000; i++) {
            flooded.tryAcquire("jobs", "invented-" + i / 2, 2);
            if (i >= 100_000 && i % 1000 == 0) {
                a.limiter().tryAcquire("jobs", customers.get(i / 1000 - 100), 2);
            }
        }
        flush();

        List<Map<String, Object>> rows = refusals(b, "{'policy':'jobs'}");
        assertThat(rows.stream().mapToInt(row -> (int) row.get("count")).sum()).isEqualTo(200_100);
        assertThat(rows)
                .extracting(row -> row.get("fingerprint"))
                .containsAll(customers.stream()
                        .map(customer -> a.limiter().fingerprint("jobs", Caller.of(customer)))
                        .toList());
    }

    @Test
    void aBatchWhoseReplyWasLostIsCountedOnce() {
        String connections = connectionsReceived();
        toA.loseReplyTo("cost_exceeds_limit", true);

        a.limiter().tryAcquire("jobs", "unlucky", 100);

        eventually().ignoreExceptions().until(() -> {
            flush();
            return !connectionsReceived().equals(connections);
        });
        assertThat(refusals(b, "{'policy':'jobs','caller':'unlucky'}"))
                .extracting("count")
                .containsExactly(1);
    }

    @Test
    void damagedPagesAreReplacedAndCauseNoOutage() {
        String prefix = "rl1:{test}:fleet.";
        long minute = a.clock().millis() / 60_000;
        long outages = b.limiter().storeStatus().outages();
        redis.commands().hset(prefix + "refusals." + minute, "wrong", "type");
        redis.commands().set(prefix + "traffic." + minute, "0123abcd\n9x,\t\n\u0001");

        b.statuses(4, "/v1/items/1", key("damaged"));

        assertThat(refusals(b, "{'apiKey':'damaged'}")).extracting("count").containsExactly(2);
        assertThat(JsonPath.<Double>read(b.get("/actuator/ratelimit").body(), "$.fleet.requests.rejectionRate.1m"))
                .isEqualTo(0.5);
        assertThat(b.limiter().storeStatus().outages()).isEqualTo(outages);
    }

    @Test
    @Tag("slow")
    void anOutageLeavesOutTheFleetAndItsRefusalsArriveAfterwards() {
        toA.silent(true);
        try {
            a.statuses(4, "/v1/items/1", key("outage"));
            assertThat(a.get("/actuator/ratelimit").body()).contains("\"down\"").doesNotContain("fleet");
            assertThat(post(a, "refusals", "{'policy':'per-key'}").status()).isEqualTo(503);
        } finally {
            toA.silent(false);
        }
        int refused = 4
                - (2 + a.limiter().storeStatus().instances() - 1)
                        / a.limiter().storeStatus().instances();
        eventually()
                .untilAsserted(() -> assertThat(refusals(b, "{'apiKey':'outage'}"))
                        .extracting("count")
                        .containsExactly(refused));
    }

    @Test
    @Tag("slow")
    void anIdleInstanceSendsNothingAndAStoppingOneSendsTheRest() {
        WebApp third = instance(redis.port()).start();
        third.clock().set(b.clock().instant());
        third.statuses(3, "/v1/items/1", key("last"));
        third.close();
        assertThat(refusals(b, "{'apiKey':'last'}")).extracting("count").containsExactly(1);

        // Nothing can be sent or read without the script being loaded again.
        redis.commands().scriptFlush();
        Waits.pause(FleetPages.INTERVAL.multipliedBy(2));
        assertThat(redis.commands().scriptExists(Script.PAGES.sha1())).containsExactly(false);
    }

    private String connectionsReceived() {
        return redis.commands()
                .info("stats")
                .lines()
                .filter(line -> line.startsWith("total_connections_received"))
                .findAny()
                .orElseThrow();
    }

    private void flush() {
        List.of(a, b).forEach(instance -> instance.bean(FleetPages.class).flush());
    }

    private void advance(Duration duration) {
        List.of(a, b).forEach(instance -> instance.clock().advance(duration));
    }

    private static String[] key(String key) {
        return new String[] {"X-API-Key", key};
    }

    private static List<Map<String, Object>> refusals(WebApp instance, String fields) {
        return JsonPath.read(post(instance, "refusals", fields).body(), "$.refusals");
    }

    private static WebApp.Reply post(WebApp instance, String action, String fields) {
        return instance.send(
                "POST", "/actuator/ratelimit/" + action, fields.replace('\'', '"'), "Content-Type", "application/json");
    }

    private static WebApp.Builder instance(int port) {
        return WebApp.with("""
                spring.data.redis: { host: 127.0.0.1, port: %d, username: ratelimit, password: secret }
                ratelimit:
                  store: redis
                  redis: { clock: client, shards: 4 }
                  policies:
                    per-key: { limit: 2/day, key: api-key, paths: /v1/** }
                    jobs: { limit: 1/day, plans: { pro: 5/day } }
                management.endpoints.web.exposure.include: ratelimit
                management.endpoint.ratelimit: { show-callers: always, access: unrestricted }
                """.formatted(port), Api.class).redis().actuator();
    }

    @RestController
    static class Api {
        @GetMapping("/v1/items/{id}")
        String item() {
            return "ok";
        }
    }
}

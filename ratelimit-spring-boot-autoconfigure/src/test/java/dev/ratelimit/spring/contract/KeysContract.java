package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * How keys, plans and costs are read. A stack adds the caller resolver {@code customers}, which calls {@link
 * Api#customer}, the caller resolver {@code unverified}, which takes the parameter appid before authentication,
 * the cost resolver {@code price}, which reads the parameter n, and the handlers /account and /priced.
 */
public abstract class KeysContract extends HttpContract {
    private static final Caller ANONYMOUS = Caller.anonymous("127.0.0.1");

    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit:
                  trusted-proxies: private
                  api-key-header: Authorization
                  key-secret: pepper
                  exempt: { ips: [198.51.100.0/24, "2001:db8:1::7"], paths: /key/free }
                  costs:
                    - { paths: /key/dear, cost: 3 }
                    - { paths: /key/d*, cost: 2 }
                    - { paths: /priced, cost: 9 }
                  policies:
                    key:     { limit: 5/h, key: api-key, paths: /key/**, plans: { anonymous: 2/h } }
                    tenant:  { limit: 5/h, key: header:X-Tenant, paths: /tenant }
                    account: { limit: 5/h, key: param:user, paths: /account }
                    project: { limit: 5/h, key: header:X-Tenant+path:project, paths: /projects/** }
                    pair:    { limit: 5/h, key: ip+param:user, paths: /pair }
                    ip:      { limit: 5/h, key: ip, paths: /ip }
                    plans:   { limit: 2/h, key: bean:customers, paths: /plans, plans: { pro: 4/h, gold: unlimited } }
                    second:  { limit: 99/h, key: bean:customers, paths: /plans }
                    app:     { limit: [60/min, 1000/month], key: param:appid, paths: /denied/app }
                    site:    { limit: 5000/day, key: path:site, paths: "/denied/sites/{site}", algorithm: sliding-log }
                    early:   { limit: 1000/month, key: bean:unverified, paths: /denied/early }
                    bound:   { limit: 1000/month, key: ip }
                    tries:   { limit: 999/day, key: param:appid, paths: /denied/tries, algorithm: sliding-log }
                    slow:    { limit: [10/min, 5000/day], key: bean:unverified, paths: /denied/slow, algorithm: sliding-log }
                    banning: { limit: 20/min, key: param:appid, paths: /denied/banning, ban: 1d, algorithm: sliding-log }
                    wrong:   { limit: 5000/day, key: param:appid, paths: /denied/wrong, count: bad-credentials, algorithm: sliding-log }
                    fails:   { limit: 5000/day, key: bean:unverified, paths: /denied/fails, count: failures, algorithm: sliding-log }
                    tokens:  { limit: 100/h, key: global }
                    calls:   { limit: 100/h, key: global, count: requests }
                """, Api.class, Denials.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Bearer s3cret", "bearer   s3cret", "Token\ts3cret", "s3cret"})
    void theSchemeIsNoPartOfAnApiKey(String authorization) {
        app.get("/key/a", "Authorization", authorization);

        assertThat(used("key", "s3cret")).isEqualTo(1);
    }

    @Test
    void aMissingOrBlankKeyIsTheAddressOnTheAnonymousPlan() {
        assertThat(app.get("/key/a").standing()).startsWith("2 1 ");
        assertThat(app.get("/key/a", "Authorization", "Bearer ").status()).isEqualTo(200);
        assertThat(app.get("/key/a", "Authorization", " ").status()).isEqualTo(429);
        assertThat(app.get("/key/a", "X-Forwarded-For", "203.0.113.7").status()).isEqualTo(200);
        assertThat(app.get("/key/a", "Authorization", "127.0.0.1").standing()).startsWith("5 4 ");
    }

    @ParameterizedTest
    @CsvSource({"app, app", "site, sites/invented", "early, early", "bound, bound"})
    void aQuotaKeepsNothingOfAKeyThatGetsA401(String policy, String path) {
        assertThat(app.get("/denied/" + path + "?appid=invented").status()).isEqualTo(401);
        awaitUsed(policy, "invented", 0);

        assertThat(app.get("/denied/" + path + "?appid=invented&status=403").status())
                .isEqualTo(403);
        assertThat(used(policy, "invented")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tries", "slow", "banning", "wrong", "fails"})
    void aPolicyThatMayGuardALoginCountsEach401(String policy) {
        assertThat(app.statuses(3, "/denied/" + policy + "?appid=iris")).containsOnly(401);

        assertThat(used(policy, "iris")).isEqualTo(3);
    }

    @Test
    void aHeaderKeepsItsCase() {
        app.get("/tenant", "x-tenant", "Acme");

        assertThat(used("tenant", "Acme")).isEqualTo(1);
        assertThat(used("tenant", "acme")).isZero();
    }

    @Test
    void aParameterIsOneCallerHoweverItIsSpeltOrSent() {
        app.get("/account?user=Iris");
        app.get("/account?us%65r=+IRIS%01&user=other");
        app.form("/account", "x=1&user=%C4%B1ri%C5%BF");
        app.form("/account?user=%C4%B0ris", "user=IRIS");
        app.send(
                "POST",
                "/account",
                "--b\r\nContent-Disposition: form-data; name=\"user\"\r\n\r\niris\r\n--b--\r\n",
                "Content-Type",
                "multipart/form-data; boundary=b");

        assertThat(used("account", " IRIS ")).isEqualTo(5);
        assertThat(used("account", ANONYMOUS)).isZero();
    }

    @Test
    void aFormIsStillThereForTheHandler() {
        String body = "user=a%20b&sig=x%2By+z&flag&broken=%zz";

        assertThat(app.form("/account?raw", body).body()).isEqualTo(body);
        assertThat(app.form("/account?sig=first", body.replace("%zz", "")).body())
                .isEqualTo("[first, x+y z]");
        assertThat(used("account", "a b")).isEqualTo(2);
    }

    @Test
    void aFormPastTheCapIsChargedAndGoesNoFurther() {
        assertThat(app.form("/account", "pad=" + "x".repeat(2 * 1024 * 1024) + "&user=iris")
                        .status())
                .isEqualTo(413);
        assertThat(app.form("/account", "a&".repeat(10_000) + "user=iris").status())
                .isEqualTo(413);
        assertThat(used("account", ANONYMOUS)).isEqualTo(2);
    }

    @Test
    void aLongKeyIsStillOneCaller() {
        String name = "n".repeat(Key.MAX_LENGTH);
        app.form("/account", "user=" + name + "a");
        app.form("/account", "user=" + name + "b".repeat(100_000));
        app.form("/account", "user=" + "+".repeat(100_000) + name);

        assertThat(used("account", name)).isEqualTo(3);
    }

    @Test
    void joinedPartsNeverRunIntoEachOther() {
        app.get("/projects/b+c", "X-Tenant", "a");
        app.get("/projects/%62+c;v=1", "X-Tenant", "a");

        assertThat(app.get("/projects/c", "X-Tenant", "a+b").remaining()).isEqualTo("4");
        assertThat(app.get("/projects/c").remaining()).isEqualTo("4");
        assertThat(app.get("/projects/c", "X-Tenant", "127.0.0.1").remaining()).isEqualTo("4");
        assertThat(app.get("/projects/c", "X-Tenant", "%@127.0.0.1").remaining())
                .isEqualTo("4");
        assertThat(app.get("/projects/d").remaining()).isEqualTo("4");
        assertThat(used("project", "a+b+c")).isEqualTo(2);
    }

    @Test
    void theSpellingsOfANumberOrAUuidInAPathAreOneCaller() {
        for (String number : List.of("42", "042", "+42", "0x2A", "4%202")) {
            app.get("/projects/" + number, "X-Tenant", "ids");
        }
        app.get("/projects/00000000-0000-0000-0000-0000000000AB", "X-Tenant", "ids");
        app.get("/projects/0-0-0-0-ab", "X-Tenant", "ids");
        app.get("/projects/42x", "X-Tenant", "ids");

        assertThat(used("project", "ids+42")).isEqualTo(5);
        assertThat(used("project", "ids+00000000-0000-0000-0000-0000000000ab")).isEqualTo(2);
        assertThat(used("project", "ids+42x")).isEqualTo(1);
    }

    @Test
    void theJavaApiSpendsTheBudgetOfARequest() {
        app.limiter().tryAcquire("ip", "2001:DB8::1");
        app.limiter().tryAcquire("pair", "2001:DB8::1+Iris");

        assertThat(app.get("/ip", "X-Forwarded-For", "2001:db8:0:0:ffff::9").remaining())
                .isEqualTo("3");
        assertThat(app.get("/ip", "X-Forwarded-For", "2001:db8:0:1::1").remaining())
                .isEqualTo("4");
        assertThat(app.get("/pair?user=iris", "X-Forwarded-For", "2001:db8::2").remaining())
                .isEqualTo("3");
    }

    @Test
    void aResolverGivesThePlanAndIsAskedOnce() {
        Api api = app.bean(Api.class);
        api.lookUps.set(0);

        assertThat(app.statuses(3, "/plans", "X-Customer", "c")).containsExactly(200, 200, 429);
        assertThat(api.lookUps).hasValue(3);
        assertThat(app.statuses(3, "/plans", "X-Customer", "c", "X-Plan", "PRO"))
                .containsExactly(200, 200, 429);
        assertThat(app.statuses(9, "/plans", "X-Customer", "c", "X-Plan", "gold"))
                .containsOnly(200);
        assertThat(app.get("/plans", "X-Customer", "d", "X-Limit", "7/h").standing())
                .startsWith("7 6 ");
        app.get("/plans");
        assertThat(used("plans", ANONYMOUS)).isEqualTo(1);
    }

    @Test
    void theFirstCostByPathWinsAlsoOverAnAnnotation() {
        assertThat(app.get("/key/dear", "Authorization", "a").remaining()).isEqualTo("2");
        assertThat(app.get("/key/d", "Authorization", "b").remaining()).isEqualTo("3");
    }

    @ParameterizedTest
    @CsvSource({"7, 7", "0, 0", "-50, 1"})
    void aResolverPricesTheRequest(String asked, long charged) {
        assertThat(app.form("/priced", "n=" + asked).body()).isEqualTo("n=" + asked);

        assertThat(used("tokens", "")).isEqualTo(charged);
        assertThat(used("calls", "")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(longs = {101, Long.MAX_VALUE})
    void aCostThatNeverFitsHasNoRetryAfter(long cost) {
        Reply refused = app.form("/priced", "n=" + cost);

        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.body()).contains("cost_exceeds_limit");
        assertThat(refused.header("Retry-After")).isNull();
        assertThat(used("calls", "")).isZero();
    }

    @Test
    void aLateCostIsSettledFromAnyThreadAfterTheResponse() {
        app.get("/estimated");
        assertThat(used("tokens", "")).isEqualTo(20);
        RateLimitContext context = app.bean(Api.class).estimated;
        app.get("/ip");

        context.settle(35);
        assertThat(used("tokens", "")).isEqualTo(35);
        context.settle("tokens", 4);
        assertThat(used("tokens", "")).isEqualTo(4);
        assertThat(used("calls", "")).isEqualTo(1);
        assertThat(context.decision().remaining()).isEqualTo(80);
    }

    @Test
    void exemptAddressesAndPathsAreNeverLimited() {
        assertThat(app.statuses(7, "/ip", "X-Forwarded-For", "198.51.100.9")).containsOnly(200);
        assertThat(app.get("/ip", "X-Forwarded-For", "2001:db8:1::7").remaining())
                .isNull();
        assertThat(app.get("/ip", "X-Forwarded-For", "2001:db8:1::8").remaining())
                .isEqualTo("4");
        assertThat(app.get("/ip", "X-Forwarded-For", "198.51.100.9, 203.0.113.7")
                        .remaining())
                .isEqualTo("4");
        assertThat(app.statuses(7, "/key/free")).containsOnly(200);
        app.statuses(5, "/key/a", "Authorization", "spent");
        assertThat(app.statuses(7, "/key/free", "Authorization", "spent")).containsOnly(200);
    }

    @Test
    void theInspectorAgreesWithRealRequests() {
        RouteInspector inspector = app.bean(RouteInspector.class);
        app.get("/pair?user=Iris", "X-Forwarded-For", "2001:db8::2");
        app.get("/key/a", "X-Forwarded-For", "203.0.113.7");

        assertThat(inspector.keyed("PAIR").key()).hasToString("ip+param:user");
        assertThat(inspector.keyed("absent")).isNull();
        assertThat(used("pair", inspector.callerAt("2001:db8::/64") + "+iris")).isEqualTo(1);
        assertThat(used("key", Caller.anonymous(inspector.callerAt("203.0.113.7:80"))))
                .isEqualTo(1);
        assertThat(inspector.forPath("get", "/key/dear?x=1"))
                .containsExactly(new RouteInspector.Applied(app.limiter().policy("key"), "api-key", 3, null));
        assertThat(inspector.forPath("GET", "/key/free")).isEmpty();
        assertThat(inspector.forPath("POST", "/priced"))
                .extracting(RouteInspector.Applied::costResolver)
                .containsExactly("price", null);
        assertThat(inspector.isExempt(null, "198.51.100.9")).isTrue();
    }

    @Test
    void anOverrideThatAFixedCostCannotFitIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> app.limiter().overrides().setLimit("tokens", Limit.parseAll("19/h"), null))
                .withMessageContaining("estimated()")
                .withMessageContaining("the cost 20 can never fit");
    }

    @RestController
    public static class Api {
        final AtomicInteger lookUps = new AtomicInteger();
        volatile RateLimitContext estimated;

        public Caller customer(UnaryOperator<String> header) {
            lookUps.incrementAndGet();
            if (header.apply("X-Customer") == null) {
                return null;
            }
            Caller caller = Caller.of(header.apply("X-Customer"), header.apply("X-Plan"));
            return header.apply("X-Limit") == null ? caller : caller.withLimits(header.apply("X-Limit"));
        }

        @GetMapping({"/key/*", "/tenant", "/projects/{project}", "/pair", "/ip", "/plans"})
        void plain() {}

        @GetMapping("/key/dear")
        @RateLimited(cost = 4)
        void dear() {}

        @GetMapping("/estimated")
        @RateLimited(value = "tokens", cost = 20)
        @RateLimited("calls")
        void estimated(RateLimitContext context) {
            estimated = context;
        }
    }

    @RestController
    public static class Denials {
        @GetMapping("/denied/**")
        public ResponseEntity<Void> denied(@RequestParam(defaultValue = "401") int status) {
            return ResponseEntity.status(status).build();
        }

        @GetMapping("/denied/bound")
        @RateLimited(policy = "bound", key = "#appid")
        public ResponseEntity<Void> deniedByArgument(
                @RequestParam String appid, @RequestParam(defaultValue = "401") int status) {
            return denied(status);
        }
    }
}

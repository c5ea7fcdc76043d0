package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.testing.WebApp;
import java.util.Map;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Each fault stops start-up with the property, the value and the remedy. */
class InvalidPropertiesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            limt: 1/s                              ¦ limt      ¦ did you mean ratelimit.policies.api.limit?
            limit: 1/s, maxWiat: 1s                ¦ maxwiat   ¦ did you mean ratelimit.policies.api.max-wait?
            limit: 1/s, key: {header: X-Tenant}    ¦ key       ¦ no space after a colon
            key: user                              ¦ limit     ¦ it is empty
            limit: 0/s                             ¦ limit     ¦ '0/s' is not a limit: the tokens must be between
            limit: 60                              ¦ limit     ¦ '60' is not a limit: write whole tokens and a period
            limit: 60/10                           ¦ limit     ¦ the period needs a unit
            limit: 1/400d                          ¦ limit     ¦ between 10 ms and 366 days
            limit: '1,000/h'                       ¦ limit     ¦ '1,000/h' is not a limit: write thousands as 1000
            limit: [1,000/h]                       ¦ limit     ¦ write thousands as 1000
            limit: 1/s, key: user, plans.pro: '1,000/h' ¦ plans.pro ¦ write thousands as 1000
            limit: 1/s, ban: 60                    ¦ ban       ¦ '60' is not a duration: it needs a unit, such as 60s
            limit: 1/s, max-wait: 500              ¦ max-wait  ¦ it needs a unit
            limit: 1/s, ban: 1h, key: global       ¦ ban       ¦ '1h' cannot apply
            limit: 1/s, tolerance: 0.05            ¦ tolerance ¦ is not a percentage; write one such as 5%
            limit: 1/s, tolerance: 5 %, ban: 1h    ¦ tolerance ¦ a ban needs an exact count
            limit: 1/s, max-wait: 1s, algorithm: fixed-window ¦ max-wait ¦ use token-bucket or leaky-bucket
            limit: 1/s burst 5, algorithm: sliding-log ¦ limit ¦ 1/s burst 5 has a burst
            limit: 1/month, zone: Mars             ¦ zone      ¦ 'Mars' is not a time zone
            limit: 1/s, paths: /**                 ¦ key       ¦ a policy with paths needs it
            limit: 1/s, algorithm: fixed-window, urls: 'http://a' ¦ algorithm ¦ write max-wait: 0s
            limit: [10/s, 900/day], urls: 'http://a' ¦ limit ¦ give each a policy of its own
            limit: 1/s, urls: api.example          ¦ urls      ¦ 'api.example' is not a URL pattern
            limit: 1/s, key: user, paths: /a, urls: 'http://a' ¦ urls ¦ give each a policy of its own
            limit: 1/s, key: 'path:shop', urls: 'http://a/*' ¦ urls ¦ add {shop}
            limit: 1/s, key: cookie                ¦ key       ¦ 'cookie' is not a key; write api-key
            limit: 1/s, key: 'header:'             ¦ key       ¦ 'header:' is not a key
            limit: 1/s, key: 'user,ip'             ¦ key       ¦ join several with +
            limit: 1/s, plan-from: header:X-Plan   ¦ plan-from ¦ 'header:X-Plan' cannot give a plan; write claim:<name>
            limit: 1/s, plan-from: claim:a+user    ¦ plan-from ¦ cannot give a plan
            limit: 1/s, key: global, plan-from: claim:a ¦ plan-from ¦ a global policy has no callers
            limit: 1/s, refund-on: [5xx, 50x]      ¦ refund-on ¦ '50x' is not a status
            limit: 1/s, key: global+user           ¦ key       ¦ remove global
            limit: 1/s, key: bean:absent           ¦ key       ¦ no CallerResolver bean named 'absent'; declare one
            limit: 1/s, key: path:id, paths: /a/*  ¦ key       ¦ add {id} to the path
            limit: 1/s, key: api-key, plans.pro: 2/s ¦ plans.pro ¦ no caller could be on the plan 'pro'
            limit: 1/s, key: ip, plans.anonymous: 2/s ¦ plans.anonymous ¦ no caller could be on the plan
            limit: 1/s, key: user, paths: /api/.*  ¦ paths     ¦ '/api/.*' looks like a regular expression
            limit: 1/s, key: user, paths: '^/api'  ¦ paths     ¦ such as /api/**
            limit: 1/s, key: user, paths: '/(a|b)' ¦ paths     ¦ regular expression
            limit: 1/s, exclude: '/v[0-9]/a'       ¦ exclude   ¦ regular expression
            limit: 1/s, key: user, paths: PSOT /a  ¦ paths     ¦ 'PSOT /a' is not an HTTP method and a path
            limit: 1/s, key: user, paths: POST     ¦ paths     ¦ write POST /**
            limit: 1/s, key: user, paths: '/a?b=1' ¦ paths     ¦ not an HTTP method and a path
            limit: 1/s, key: user, paths: '/a/:id' ¦ paths     ¦ /items/{id}
            limit: 1/s, key: user, paths: '/a/{id' ¦ paths     ¦ '/a/{id' is not a path pattern
            """)
    void inAPolicy(String policy, String setting, String remedy) {
        Contexts.web("ratelimit.policies.api: { " + policy + " }")
                .run(context ->
                        assertThat(Contexts.analysis(context)).contains("ratelimit.policies.api." + setting, remedy));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            polices.a.limit: 1/s                   ¦ polices.a.limit ¦ did you mean ratelimit.policies?
            redis.timout: 1s                       ¦ redis.timout    ¦ did you mean ratelimit.redis.timeout?
            policies.login: 5/min                  ¦ policies.login  ¦ write ratelimit.policies.login.limit
            policies.a: {limit: 1/s, key: ip}      ¦ trusted-proxies ¦ or to none if clients connect directly
            exempt.ips: 10.0.0.1                   ¦ trusted-proxies ¦ set it to private
            trusted-proxies: proxy.invalid         ¦ trusted-proxies ¦ 'proxy.invalid' is not an address or a range
            trusted-proxies: [none, private]       ¦ trusted-proxies ¦ none alone
            trusted-proxies: 10.0.0.0/33           ¦ trusted-proxies ¦ '10.0.0.0/33'
            ipv6-prefix: 129                       ¦ ipv6-prefix     ¦ '129' is out of range; write 1 to 128
            max-waiting: -1                        ¦ max-waiting     ¦ '-1' is out of range
            memory.max-size: 64                    ¦ memory.max-size ¦ give it a unit
            memory.max-callers: 0                  ¦ memory.max-callers ¦ '0' is out of range
            api-key-header: 'X-Key: abc'           ¦ api-key-header  ¦ write the name alone
            exempt.paths: /static/.+               ¦ exempt.paths    ¦ regular expression
            costs: [{paths: /a, cost: 1.5}]        ¦ costs[0].cost   ¦ '1.5' is not a cost
            costs: [{paths: /a}]                   ¦ costs[0].cost   ¦ write whole tokens
            costs: [{cost: 1}]                     ¦ costs[0].paths  ¦ it is missing
            costs: [{path: /a, cost: 1}]           ¦ costs[0].path   ¦ did you mean ratelimit.costs[0].paths?
            costs: [{paths: /a/**, cost: 6}], policies.a: {limit: [5/s, 99/h], key: user, paths: POST /a/b} ¦ costs[0].cost ¦ the cost 6 can never fit [5/s, 99/h]
            """)
    void elsewhere(String settings, String setting, String remedy) {
        Contexts.web("ratelimit: { " + settings + " }")
                .run(context -> assertThat(Contexts.analysis(context)).contains("ratelimit." + setting, remedy));
    }

    @ParameterizedTest
    @CsvSource({
        "redis.timeout=500, it needs a unit",
        "redis.timeout=0, between 1 ms and 1 min",
        "redis.shards=0, the shards must be between"
    })
    void forRedis(String setting, String remedy) {
        ScriptConnector unused = key -> {
            throw new AssertionError("connected");
        };
        Contexts.web("")
                .withPropertyValues("ratelimit.store=redis", "ratelimit." + setting)
                .withBean(ScriptConnector.class, () -> unused)
                .run(context -> assertThat(Contexts.analysis(context))
                        .contains(setting.split("=", -1))
                        .contains(remedy));
    }

    @Test
    void redisWithoutAnyClient() {
        Contexts.web("")
                .withPropertyValues("ratelimit.store=redis")
                .withClassLoader(new FilteredClassLoader("io.lettuce"))
                .run(context -> assertThat(Contexts.analysis(context)).contains("ratelimit.store=memory"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            client-type: jedis                | spring.data.redis.client-type         | spring-boot-starter-data-redis
            lettuce.read-from: any            | spring.data.redis.lettuce.read-from   | spring-boot-starter-data-redis
            sentinel.pasword: hunter2         | spring.data.redis.sentinel.pasword    | or remove the setting
            url: "redis://:hunter2 @host:1"   | the url cannot be read                | percent-encode
            url: "http://:hunter2@host:1"     | the url cannot be read                | redis://
            sentinel.nodes: "127.0.0.1:1"     | spring.data.redis                     | sentinel.master
            cluster.nodes: 127.0.0.1          | a node has no port                    | host:port
            """)
    void withoutSpringDataRedis(String setting, String fault, String remedy) {
        Contexts.web("spring.data.redis: { " + setting + " }")
                .withPropertyValues("ratelimit.store=redis")
                .run(context -> {
                    assertThat(Contexts.analysis(context)).contains(fault, remedy);
                    assertThat(Throwables.getStackTrace(context.getStartupFailure()))
                            .doesNotContain("hunter2");
                });
    }

    @Test
    void aVariableThatOnlySpringDataRedisReads() {
        Contexts.web("")
                .withPropertyValues("ratelimit.store=redis")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource(
                                "systemEnvironment",
                                Map.of("SPRING_DATA_REDIS_SSL_ENABLED", "true", "SPRING_DATA_REDIS_TIMEOUT", "1s"))))
                .run(context -> assertThat(Contexts.analysis(context))
                        .contains("spring.data.redis.timeout")
                        .doesNotContain("ssl"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void springBootPrintsTheAnalysis(CapturedOutput log) {
        assertThatThrownBy(() -> WebApp.with("ratelimit.policies.api.limit: 60").start())
                .hasRootCauseInstanceOf(InvalidSettingException.class);

        assertThat(log)
                .contains("APPLICATION FAILED TO START", "ratelimit.policies.api.limit", "ratelimit.enabled=false");
    }
}

package dev.ratelimit.bench;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.testing.RedisProcess;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** One admitted request through all three of the gate's stages, the memory store's decision included. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class GateBenchmark {
    private static final String[] KEYS = new Tier("per-key", "1/s", 1000).callers();

    @Param({"annotation", "path"})
    public String policyBy;

    /** Routes, and then policies. */
    @Param({"5 / 3", "1000 / 3", "1000 / 100"})
    public String routesAndPolicies;

    private final Response response = new Response();
    private ConfigurableApplicationContext context;
    private Request[] requests;
    private Filter entry;
    private FilterChain chain;

    /** Stands behind every route. */
    static class Handlers {
        @RequestMapping
        @RateLimited("p0")
        void annotation() {}

        void path() {}
    }

    @Setup
    public void start() {
        int routes = Integer.parseInt(routesAndPolicies.split(" / ", -1)[0]);
        int policies = Integer.parseInt(routesAndPolicies.split(" / ", -1)[1]);
        Method method = Objects.requireNonNull(ReflectionUtils.findMethod(Handlers.class, policyBy));
        HandlerMethod handler = new HandlerMethod(new Handlers(), method);
        SpringApplication application = new SpringApplication(ServerApplication.class);
        application.addInitializers(
                starting -> starting.getBeanFactory().addBeanPostProcessor(mapping(routes, handler)));
        context = application.run(properties(policies));
        requests = new Request[routes];
        for (int i = 0; i < routes; i++) {
            requests[i] = new Request("/v1/things" + i + "/" + (1000 + i));
        }
        entry = Objects.requireNonNull(context.getBean("rateLimitEntryFilter", FilterRegistrationBean.class)
                .getFilter());
        Filter authenticated = context.getBean("rateLimitAuthenticatedFilter", Filter.class);
        HandlerInterceptor interceptor = context.getBean("rateLimitInterceptor", HandlerInterceptor.class);
        FilterChain dispatcher = (request, answer) -> {
            try {
                interceptor.preHandle((HttpServletRequest) request, (HttpServletResponse) answer, handler);
            } catch (Exception e) {
                throw new ServletException(e);
            }
        };
        chain = (request, answer) -> authenticated.doFilter(request, answer, dispatcher);
    }

    @TearDown
    public void stop() {
        context.close();
    }

    @Benchmark
    public int gate() throws ServletException, IOException {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        Request request = requests[random.nextInt(requests.length)];
        request.clearAttributes();
        request.apiKey = KEYS[random.nextInt(KEYS.length)];
        response.headerCount = 0;
        entry.doFilter(request, response, chain);
        if (response.headerCount != 3) {
            throw new IllegalStateException("The request was not admitted with its three headers");
        }
        return response.headerCount;
    }

    private String[] properties(int policies) {
        List<String> properties = new ArrayList<>(List.of(
                "server.port=0",
                "server.address=" + RedisProcess.HOST,
                "logging.level.root=error",
                "spring.main.banner-mode=off",
                Part.WITHOUT_METERS,
                "ratelimit.store=memory"));
        for (int i = 0; i < policies; i++) {
            String policy = "ratelimit.policies.p" + i;
            properties.addAll(List.of(policy + ".limit=1_000_000_000/day", policy + ".key=api-key"));
            if (i > 0 || policyBy.equals("path")) {
                properties.add(policy + ".paths=" + (i == 0 ? "/v1/**" : "/v1/others" + i + "/**"));
            }
        }
        return properties.stream().map(property -> "--" + property).toArray(String[]::new);
    }

    private static BeanPostProcessor mapping(int routes, HandlerMethod handler) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                for (int i = 0; bean instanceof RequestMappingHandlerMapping mapping && i < routes; i++) {
                    RequestMappingInfo info = RequestMappingInfo.paths("/v1/things" + i + "/{id}")
                            .methods(RequestMethod.GET)
                            .options(mapping.getBuilderConfiguration())
                            .build();
                    mapping.registerMapping(info, handler.getBean(), handler.getMethod());
                }
                return bean;
            }
        };
    }

    /** Spring's mocks handle headers much more slowly than a server does, so these two do without. */
    private static final class Request extends MockHttpServletRequest {
        private final HttpServletMapping servletMapping;
        String apiKey = "";

        Request(String path) {
            super("GET", path);
            setServletPath(path);
            servletMapping = super.getHttpServletMapping();
        }

        @Override
        public @Nullable String getHeader(String name) {
            return name.equals("X-API-Key") ? apiKey : null;
        }

        @Override
        public HttpServletMapping getHttpServletMapping() {
            return servletMapping;
        }
    }

    private static final class Response extends MockHttpServletResponse {
        int headerCount;

        @Override
        public void setHeader(@Nullable String name, @Nullable String value) {
            headerCount += value == null || value.isEmpty() ? 0 : 1;
        }
    }
}

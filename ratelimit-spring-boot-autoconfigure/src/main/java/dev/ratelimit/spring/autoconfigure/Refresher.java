package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.method.MethodChecks;
import dev.ratelimit.spring.policy.CompiledPolicies;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.PoliciesRefreshedEvent;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.ReflectionUtils;

/** Compiles and checks a changed configuration as start-up does, and swaps it in only if all of it is sound. */
final class Refresher implements ApplicationListener<EnvironmentChangeEvent>, Ordered {
    private static final Log LOG = LogFactory.getLog(Refresher.class);

    /** The components of {@link RateLimitProperties} that can change while the application runs. */
    private static final Set<String> LIVE =
            Set.of("mode", "policies", "costs", "exempt", "headers", "body", "retryJitter");

    private static final List<String> OTHERS_READ_ONCE =
            List.of("spring.data.redis.", "management.endpoint.ratelimit.");

    private final RateLimitProperties atStartUp;
    private final ConfigurableApplicationContext context;

    Refresher(RateLimitProperties atStartUp, ConfigurableApplicationContext context) {
        this.atStartUp = atStartUp;
        this.context = context;
    }

    /** Any property may be an annotation's placeholder, so any change is a reason to compile. */
    @Override
    public synchronized void onApplicationEvent(EnvironmentChangeEvent event) {
        if (event.getKeys().isEmpty()) {
            return;
        }
        try {
            refresh(event.getKeys());
        } catch (RuntimeException e) {
            String kept = "The changed configuration is not valid, so the rate limits stay as they were. ";
            if (e instanceof InvalidSettingException) {
                LOG.error(kept + e.getMessage());
            } else {
                LOG.error(kept + e.getMessage(), e);
            }
        }
    }

    /** First, since another listener that fails on the same change would keep this one from hearing of it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    private void refresh(Set<String> changedKeys) {
        ConfigurableEnvironment environment = context.getEnvironment();
        if (atStartUp.enabled()) {
            PropertyNames.check(environment);
        }
        RateLimitProperties written =
                Binder.get(environment).bindOrCreate(RateLimitProperties.PREFIX, RateLimitProperties.class);
        List<String> waiting = new ArrayList<>();
        RateLimitProperties usable = withLiveSettingsOf(written, waiting);
        changedKeys.stream()
                .filter(key -> OTHERS_READ_ONCE.stream().anyMatch(key::startsWith))
                .sorted()
                .forEach(waiting::add);
        if (!waiting.isEmpty()) {
            LOG.warn("The rate limiter needs a restart to apply " + waiting);
        }
        if (atStartUp.enabled()) {
            apply(usable, environment);
        }
    }

    private void apply(RateLimitProperties properties, Environment environment) {
        CurrentPolicies current = context.getBean(CurrentPolicies.class);
        PolicyCompiler compiler = new PolicyCompiler(properties, environment);
        CompiledPolicies next = current.compile(compiler.settings());
        HttpLimiter http = context.getBeanProvider(HttpLimiter.class).getIfAvailable();
        Runnable swapRoutes = http == null
                ? () -> {}
                : http.prepare(
                        next,
                        new WebSettingsCompiler(properties, environment)
                                .refresh(context.getBean(WebSettings.class), compiler));
        context.getBean(MethodChecks.class).check(() -> next);

        current.swap(next);
        swapRoutes.run();
        LOG.info("The rate limits follow the changed configuration");
        context.publishEvent(new PoliciesRefreshedEvent(current));
    }

    /**
     * Keeps the other settings as they were at start-up, and adds the names of those that differ to {@code waiting}.
     */
    private RateLimitProperties withLiveSettingsOf(RateLimitProperties written, List<String> waiting) {
        List<@Nullable Object> values = new ArrayList<>();
        for (RecordComponent setting : RateLimitProperties.class.getRecordComponents()) {
            Object wanted = ReflectionUtils.invokeMethod(setting.getAccessor(), written);
            Object usable = LIVE.contains(setting.getName())
                    ? wanted
                    : ReflectionUtils.invokeMethod(setting.getAccessor(), atStartUp);
            if (!Objects.equals(wanted, usable)) {
                waiting.add("ratelimit." + DataObjectPropertyName.toDashedForm(setting.getName())
                        + (setting.getType().isRecord() ? ".*" : ""));
            }
            values.add(usable);
        }
        return BeanUtils.instantiateClass(
                BeanUtils.getResolvableConstructor(RateLimitProperties.class), values.toArray());
    }
}

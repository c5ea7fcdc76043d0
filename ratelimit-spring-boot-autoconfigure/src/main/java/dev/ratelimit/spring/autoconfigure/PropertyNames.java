package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.text.Names;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Finds {@code ratelimit.*} properties that bind to nothing, which Spring ignores in silence. One in a file stops
 * start-up. An environment variable is only logged, since a platform may set its own, such as {@code RATELIMIT_PORT}.
 */
final class PropertyNames {
    private static final Log LOG = LogFactory.getLog(PropertyNames.class);
    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(RateLimitProperties.PREFIX);

    private PropertyNames() {}

    static void check(ConfigurableEnvironment environment) {
        List<ConfigurationProperty> variables = new ArrayList<>();
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source instanceof IterableConfigurationPropertySource names) {
                for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
                    ConfigurationProperty property = source.getConfigurationProperty(name);
                    String fault = property == null ? null : fault(property, 1, RateLimitProperties.class);
                    if (fault != null && source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource) {
                        variables.add(property);
                    } else if (fault != null) {
                        throw new InvalidSettingException(name.toString(), fault);
                    }
                }
            }
        }
        if (!variables.isEmpty()) {
            logUnbound(variables, environment);
        }
    }

    /** Follows the name from one of its elements down the property types, and says where it leaves them. */
    private static @Nullable String fault(ConfigurationProperty property, int element, Type type) {
        ConfigurationPropertyName name = property.getName();
        ResolvableType resolved = ResolvableType.forType(type);
        Class<?> raw = resolved.toClass();
        if (element == name.getNumberOfElements()) {
            boolean isGroup = raw.isRecord()
                    || raw == Map.class
                    || resolved.getGeneric(0).toClass().isRecord();
            return isGroup && !property.getValue().toString().isBlank() ? needsMore(name, resolved) : null;
        }
        if (raw == Map.class) {
            return fault(property, element + 1, resolved.getGeneric(1).getType());
        }
        if (raw == List.class && name.isNumericIndex(element)) {
            return fault(property, element + 1, resolved.getGeneric(0).getType());
        }
        if (!raw.isRecord()) {
            return name.chop(element) + " takes " + (raw == List.class ? "a value or a list" : "one value")
                    + " and has nothing beneath it; check the indentation, and write no space after a colon inside a value";
        }
        String given = name.getElement(element, Form.UNIFORM);
        for (RecordComponent setting : raw.getRecordComponents()) {
            if (Names.canonical(setting.getName()).equals(given)) {
                return fault(property, element + 1, setting.getGenericType());
            }
        }
        List<String> known = settingsOf(raw);
        String nearest =
                Collections.min(known, Comparator.comparingInt(setting -> distance(given, Names.canonical(setting))));
        return "there is no setting " + Names.quote(name.getElement(element, Form.ORIGINAL)) + "; did you mean "
                + name.chop(element) + "." + nearest + "? The settings here are " + known;
    }

    private static String needsMore(ConfigurationPropertyName name, ResolvableType type) {
        return "it is a group of settings and takes no value; write "
                + (type.toClass().isRecord()
                        ? name + "." + settingsOf(type.toClass()).get(0) + " and the like"
                        : "its entries beneath it");
    }

    private static List<String> settingsOf(Class<?> group) {
        return Arrays.stream(group.getRecordComponents())
                .map(setting -> DataObjectPropertyName.toDashedForm(setting.getName()))
                .toList();
    }

    /** Spring also binds {@code MAX_WAIT} to {@code max-wait}, so only binding shows which variables were used. */
    private static void logUnbound(List<ConfigurationProperty> suspects, Environment environment) {
        Set<String> unbound = new TreeSet<>();
        suspects.forEach(suspect -> unbound.add(variableOf(suspect)));
        Binder.get(environment).bind(ROOT, Bindable.of(RateLimitProperties.class), new BindHandler() {
            @Override
            public Object onSuccess(
                    ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
                ConfigurationProperty used = context.getConfigurationProperty();
                if (used != null) {
                    unbound.remove(variableOf(used));
                }
                return result;
            }
        });
        if (!unbound.isEmpty()) {
            LOG.warn("The environment variables " + unbound + " bind to no rate limit setting and have no effect."
                    + " Drop the dashes from a name, as in RATELIMIT_POLICIES_PERKEY_MAXWAIT.");
        }
    }

    private static String variableOf(ConfigurationProperty property) {
        return property.getOrigin() instanceof PropertySourceOrigin origin
                ? origin.getPropertyName()
                : property.getName().toString();
    }

    /** The number of single-letter edits between two names. */
    private static int distance(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 1; i <= one.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= other.length(); j++) {
                int replace = diagonal + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[other.length()];
    }
}

package dev.ratelimit.spring.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.autoconfigure.RateLimitProperties.CostProperties;
import dev.ratelimit.spring.autoconfigure.RateLimitProperties.PolicyProperties;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Parameter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the tables in docs/configuration.md to the properties that exist: their names, defaults and choices. */
class PropertyReferenceTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");
    private static final Path METADATA = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
    private static final Pattern ROW = Pattern.compile("(?m)^\\| `([^`]+?)(?:\\.<\\w+>)?` \\| (.*?) \\|(.*)\\|$");

    /** The default is null where the code works it out, or there is none. */
    private record Property(String name, Class<?> type, String defaultValue) {}

    private record Row(String defaultValue, String meaning) {}

    @Test
    void theSettingsAreThoseInTheConfigurationMetadata() throws IOException {
        List<Property> settings = new ArrayList<>();
        for (JsonNode property : JsonMapper.shared().readTree(METADATA).get("properties")) {
            String name = property.get("name").asString();
            if (name.startsWith("ratelimit.")) {
                String type = property.get("type").asString().split("<", 2)[0];
                JsonNode fallback = property.path("defaultValue");
                settings.add(new Property(
                        name,
                        ClassUtils.resolveClassName(type, null),
                        fallback.isValueNode() ? fallback.asString() : null));
            }
        }

        assertDocumented(settings, table("Settings"));
    }

    /** The metadata does not look inside a map's values or a list's, so these two read the records. */
    @Test
    void aPolicysPropertiesAreThoseThatAreBound() throws IOException {
        assertDocumented(propertiesOf(PolicyProperties.class), table("Policies"));
    }

    @Test
    void aCostsPropertiesAreNamed() throws IOException {
        String meaning = table("Settings").get("ratelimit.costs").meaning();

        assertThat(propertiesOf(CostProperties.class))
                .isNotEmpty()
                .allSatisfy(property -> assertThat(meaning).contains(code(property.name())));
    }

    private static void assertDocumented(List<Property> properties, Map<String, Row> table) {
        assertThat(table.keySet())
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(
                        properties.stream().map(Property::name).toList());
        for (Property property : properties) {
            Row row = table.get(property.name());
            if (property.defaultValue() != null) {
                assertThat(row.defaultValue()).as(property.name()).isEqualTo(code(property.defaultValue()));
            }
            // The choices of a mode are given once, with the policy's.
            for (Field choice : property.type().getFields()) {
                if (choice.isEnumConstant() && !property.name().equals("ratelimit.mode")) {
                    assertThat(row.defaultValue() + row.meaning())
                            .as(property.name())
                            .contains(code(
                                    choice.getName().toLowerCase(Locale.ROOT).replace('_', '-')));
                }
            }
        }
    }

    private static List<Property> propertiesOf(Class<? extends Record> group) {
        List<Property> properties = new ArrayList<>();
        for (Parameter parameter : group.getDeclaredConstructors()[0].getParameters()) {
            DefaultValue fallback = parameter.getAnnotation(DefaultValue.class);
            properties.add(new Property(
                    DataObjectPropertyName.toDashedForm(parameter.getName()),
                    parameter.getType(),
                    fallback == null || fallback.value().length == 0 ? null : fallback.value()[0]));
        }
        return properties;
    }

    /** The rows between a heading and the next. */
    private static Map<String, Row> table(String heading) throws IOException {
        String[] around = Files.readString(PAGE).split("(?m)^## " + heading + "$", 2);
        assertThat(around).as("the text around the heading " + heading).hasSize(2);
        return ROW.matcher(around[1].split("(?m)^#", 2)[0])
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> new Row(row.group(2), row.group(3))));
    }

    private static String code(String text) {
        return "`" + text + "`";
    }
}

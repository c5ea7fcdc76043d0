package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.autoconfigure.RateLimitProperties.PolicyProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Keeps the reference in step with the properties. */
class ConfigurationPageTest {
    /** The first two cells of each row in a section's first table, without their backticks. */
    private static Map<String, String> table(String heading) throws IOException {
        Map<String, String> rows = new TreeMap<>();
        Files.readAllLines(Path.of("../docs/configuration.md")).stream()
                .dropWhile(line -> !line.equals(heading))
                .dropWhile(line -> !line.startsWith("| `"))
                .takeWhile(line -> line.startsWith("| `"))
                .map(line -> line.replace("`", "").split("\\|", -1))
                .forEach(cells -> rows.put(cells[1].strip(), cells[2].strip()));
        return rows;
    }

    @Test
    void listsEverySettingOfTheMetadataWithItsDefault() throws IOException {
        Map<String, String> listed = table("## Settings");
        Set<String> names = new TreeSet<>();
        for (JsonNode property : JsonMapper.shared()
                .readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"))
                .get("properties")) {
            String name = property.get("name").asString();
            if (name.startsWith("ratelimit.")) {
                names.add(name);
                assertThat(property.path("description").asString()).as(name).isNotBlank();
                if (property.has("defaultValue")) {
                    assertThat(listed)
                            .containsEntry(name, property.get("defaultValue").asString());
                }
            }
        }
        assertThat(listed.keySet()).isNotEmpty().isEqualTo(names);
    }

    @Test
    void listsEverySettingOfAPolicy() throws IOException {
        assertThat(table("## Policies").keySet().stream().map(name -> name.replace(".<plan>", "")))
                .containsExactlyInAnyOrderElementsOf(Arrays.stream(PolicyProperties.class.getRecordComponents())
                        .map(setting -> DataObjectPropertyName.toDashedForm(setting.getName()))
                        .toList());
    }
}

package dev.ratelimit.spring.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each Java example in the manual that shows its imports compiles as it stands. */
class JavaExamplesTest {
    private static final Pattern WHOLE_FILE =
            Pattern.compile("(?ms)^```java\\R((?:package|import) .*?^(?:public )?class (\\w+).*?)^```");

    /** The recipes are test sources already, and the test library is built after this module. */
    private static final List<String> LEFT_OUT = List.of("recipes.md", "testing.md");

    @Test
    void wholeExamplesCompile(@TempDir Path folder) throws IOException {
        List<String> files = new ArrayList<>();
        for (Path page : Manual.pages()) {
            if (!LEFT_OUT.contains(page.getFileName().toString())) {
                for (MatchResult example :
                        WHOLE_FILE.matcher(Files.readString(page)).results().toList()) {
                    files.add(Files.writeString(folder.resolve(example.group(2) + ".java"), example.group(1))
                            .toString());
                }
            }
        }
        assertThat(files).isNotEmpty().doesNotHaveDuplicates();

        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", folder.toString()));
        arguments.addAll(files);
        var errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();
    }
}

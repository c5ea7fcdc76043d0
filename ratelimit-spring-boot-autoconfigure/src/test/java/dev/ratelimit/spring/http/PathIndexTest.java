package dev.ratelimit.spring.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPatternParser;

class PathIndexTest {
    @Test
    void findsWhatAScanOfAllPatternsFinds() {
        Random random = new Random(9651);
        List<String> inPatterns = List.of("a", "b", "A", "*", "a*", "?", "{v}", "{v:[ab]+}", "");
        List<String> endings = List.of("", "", "/", "/**", "/{*rest}");
        PathIndex<Integer> index = new PathIndex<>();
        for (int i = 0; i < 400; i++) {
            StringBuilder pattern = new StringBuilder();
            for (int depth = random.nextInt(4); depth > 0; depth--) {
                pattern.append('/').append(pick(random, inPatterns).replace("v", "v" + depth));
            }
            index.add(
                    PathRule.of(List.of(), PathPatternParser.defaultInstance.parse(pattern + pick(random, endings))),
                    i);
        }
        List<String> inPaths = List.of("a", "b", "A", "ab", "%61", "a;x=1", ";x", "");
        for (int i = 0; i < 3000; i++) {
            PathContainer path = PathContainer.parsePath(IntStream.range(0, random.nextInt(5))
                    .mapToObj(depth -> "/" + pick(random, inPaths))
                    .collect(Collectors.joining()));

            assertThat(index.find("GET", List.of(path)).stream()
                            .map(entry -> entry.rule().pattern())
                            .distinct()
                            .sorted())
                    .as("%s", path)
                    .isEqualTo(index.entries().stream()
                            .map(entry -> entry.rule().pattern())
                            .filter(pattern -> pattern.matches(path))
                            .distinct()
                            .sorted()
                            .toList());
        }
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds docs/recipes.md to the files that the other tests here run. */
class RecipesPageTest {
    private static final Path PAGE = Path.of("../docs/recipes.md");
    private static final Pattern LISTING = Pattern.compile("\\]\\((\\S+)\\):\n\n```\\w+\n(.*?)```\n", Pattern.DOTALL);

    private final String page = Recipes.read(PAGE);
    private final List<MatchResult> listings = LISTING.matcher(page).results().toList();

    @Test
    void everyListingIsTheFileThatIsLinkedAboveIt() {
        assertThat(listings)
                .isNotEmpty()
                .allSatisfy(listing -> assertThat(listing.group(2))
                        .isEqualTo(Recipes.read(PAGE.resolveSibling(listing.group(1)))
                                .replaceAll("(?m)^package .*\n+", "")));
        assertThat(LISTING.matcher(page).replaceAll("")).doesNotContain("```");
    }

    @Test
    void everyRecipeFileIsListed() throws IOException {
        try (Stream<Path> files = Files.list(Recipes.FILES)) {
            assertThat(listings)
                    .extracting(listing -> Path.of(listing.group(1)).getFileName())
                    .containsAll(files.map(Path::getFileName).toList());
        }
    }
}

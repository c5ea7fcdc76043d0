package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayeringTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.ratelimit");

    @Test
    void needsNeitherSpringNorTheServletApi() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "dev.ratelimit..",
                        "java..",
                        "org.jspecify..",
                        "com.github.benmanes.caffeine..",
                        "io.lettuce..",
                        "io.netty..")
                .check(CORE);
    }

    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        List<String> bottomUp =
                List.of("dev.ratelimit", "dev.ratelimit.memory", "dev.ratelimit.resilience", "dev.ratelimit.redis");
        classes().should().resideInAnyPackage(bottomUp.toArray(String[]::new)).check(CORE);
        for (int above = 1; above < bottomUp.size(); above++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(bottomUp.subList(0, above).toArray(String[]::new))
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(bottomUp.get(above))
                    .check(CORE);
        }
    }

    @Test
    void lettuceIsOptionalBecauseNoStoreLeadsToItsAdapter() {
        noClasses()
                .that()
                .areAssignableTo(Store.class)
                .or()
                .resideOutsideOfPackage("dev.ratelimit.redis")
                .should()
                .transitivelyDependOnClassesThat()
                .resideInAnyPackage("io.lettuce..", "io.netty..")
                .check(CORE);
    }
}

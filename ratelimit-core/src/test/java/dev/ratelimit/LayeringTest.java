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
                        "dev.ratelimit..", "java..", "javax.crypto..", "org.jspecify..", "io.lettuce..", "io.netty..")
                .check(CORE);
    }

    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        // The port speaks of policies and limits, and the limiter calls the port, so those two are one layer.
        List<List<String>> bottomUp = List.of(
                List.of("dev.ratelimit.text"),
                List.of("dev.ratelimit", "dev.ratelimit.store"),
                List.of("dev.ratelimit.memory"),
                List.of("dev.ratelimit.redis", "dev.ratelimit.redis.script"));
        classes().should().resideInAnyPackage(packagesOf(bottomUp)).check(CORE);
        for (int above = 1; above < bottomUp.size(); above++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packagesOf(bottomUp.subList(0, above)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packagesOf(bottomUp.subList(above, above + 1)))
                    .check(CORE);
        }
    }

    private static String[] packagesOf(List<List<String>> layers) {
        return layers.stream().flatMap(List::stream).toArray(String[]::new);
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

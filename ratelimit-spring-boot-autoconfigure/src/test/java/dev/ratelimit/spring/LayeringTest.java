package dev.ratelimit.spring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class LayeringTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.ratelimit.spring");

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.ratelimit.(**)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void whatApplicationsImportNeedsNoneOfTheMachinery() {
        noClasses()
                .that()
                .resideInAPackage("dev.ratelimit.spring")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.ratelimit.spring.*..")
                .check(MAIN);
    }

    @Test
    void admissionKnowsNeitherPropertiesNorStoresNorMeters() {
        noClasses()
                .that()
                .resideInAnyPackage("..spring.policy", "..spring.http", "..spring.servlet", "..spring.reactive")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "..spring.autoconfigure", "..redis..", "..memory", "..actuate..", "io.micrometer.core..")
                .check(MAIN);
    }

    @Test
    void theRedisAdapterKnowsNothingOfRequests() {
        noClasses()
                .that()
                .resideInAPackage("dev.ratelimit.spring.redis")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "..web..", "..spring.http", "..spring.servlet", "jakarta.servlet..", "..spring.autoconfigure")
                .check(MAIN);
    }

    @Test
    void policiesNeedNoWebTypes() {
        noClasses()
                .that()
                .resideInAPackage("..spring.policy")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "jakarta.servlet..", "org.springframework.web..", "org.springframework.http..", "..spring.http")
                .check(MAIN);
    }

    @Test
    void theWebFluxAdapterNeedsNoServletTypes() {
        noClasses()
                .that()
                .resideInAPackage("..spring.reactive")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..servlet..")
                .check(MAIN);
    }

    @Test
    void whatWebStacksShareAndItsContractNeedNoServletTypes() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("jakarta.servlet..", "org.apache.catalina..", "..servlet..")
                .check(new ClassFileImporter()
                        .importPackages("dev.ratelimit.spring.http", "dev.ratelimit.spring.contract"));
    }
}

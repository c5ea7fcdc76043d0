package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.UrlHandlerFilter;
import org.springframework.web.servlet.config.annotation.PathMatchConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.util.pattern.PathPatternParser;

/** Applications that let more spellings reach a handler than Spring does by default. */
class LenientMatchingTest {
    private static final String POLICY = "ratelimit.policies.login: { limit: 2/h, key: global, paths: /api/login }\n";

    @Test
    void antMatching() {
        try (WebApp app = WebApp.with(POLICY, Api.class).start()) {
            assertThat(app.statuses(3, "/api//login")).containsExactly(200, 200, 429);
            assertThat(app.statuses(2, "/a/x/y/z")).containsExactly(200, 429);
        }
    }

    @Test
    void ignoredCaseAndATrailingSlash() {
        try (WebApp app = WebApp.with(POLICY, Login.class, Lenient.class).start()) {
            assertThat(Stream.of("/API/Login", "/api/login/", "/api/login")
                            .map(path -> app.get(path).status()))
                    .containsExactly(200, 200, 429);
        }
    }

    @RestController
    static class Login {
        @GetMapping("/api/login")
        void login() {}
    }

    @RestController
    static class Api extends Login implements WebMvcConfigurer {
        @Override
        public void configurePathMatch(PathMatchConfigurer configurer) {
            configurer.setPatternParser(null);
        }

        @GetMapping("/a/**/z")
        @RateLimited(limit = "1/h")
        void deep() {}
    }

    static class Lenient implements WebMvcConfigurer {
        @Override
        public void configurePathMatch(PathMatchConfigurer configurer) {
            PathPatternParser parser = new PathPatternParser();
            parser.setCaseSensitive(false);
            configurer.setPatternParser(parser);
        }

        @Bean
        UrlHandlerFilter trailingSlash() {
            return UrlHandlerFilter.trailingSlashHandler("/**").wrapRequest().build();
        }
    }
}

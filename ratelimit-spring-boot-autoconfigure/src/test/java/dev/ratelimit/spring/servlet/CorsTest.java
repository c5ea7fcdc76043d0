package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.contract.CorsContract;
import dev.ratelimit.spring.testing.WebApp;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

class CorsTest extends CorsContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Origins.class);
    }

    static class Origins implements WebMvcConfigurer {
        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/api/mvc").allowedOriginPatterns(ALLOWED).exposedHeaders("X-Own");
        }

        @Bean
        static FilterRegistrationBean<CorsFilter> cors() {
            CorsConfiguration cors = new CorsConfiguration().applyPermitDefaultValues();
            cors.setAllowedOrigins(null);
            cors.addAllowedOriginPattern(ALLOWED);
            FilterRegistrationBean<CorsFilter> registration =
                    new FilterRegistrationBean<>(new CorsFilter(request -> cors));
            registration.addUrlPatterns("/api/filtered/*");
            return registration;
        }
    }
}

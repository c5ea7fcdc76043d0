package example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.testcontainers.service.connection.ServiceConnection;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.context.annotation.Bean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.testcontainers.containers.GenericContainer;

/**
 * The recipe in docs/testing.md. It needs Docker, so the build only compiles it; run it with -Pdata
 * -Dtest=RedisContainerIT.
 */
@SpringBootTest
@AutoConfigureMockMvc
class RedisContainerIT {
    @Autowired
    MockMvcTester mvc;

    @BeforeEach
    void forgetUsage(@Autowired RateLimiter limiter) {
        assertThat(limiter.resetAll()).as("Redis was reached").isTrue();
    }

    @Test
    void theThirdRequestIsRefused() {
        assertThat(mvc.get().uri("/hello")).hasStatusOk();
        assertThat(mvc.get().uri("/hello")).hasStatusOk();
        assertThat(mvc.get().uri("/hello")).hasStatus(429);
    }

    @TestConfiguration
    static class Redis {
        @Bean
        @ServiceConnection(name = "redis")
        GenericContainer<?> redis() {
            return new GenericContainer<>("redis:7").withExposedPorts(6379);
        }
    }
}

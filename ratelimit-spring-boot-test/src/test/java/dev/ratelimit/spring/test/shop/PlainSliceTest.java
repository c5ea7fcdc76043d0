package dev.ratelimit.spring.test.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** A test that was written before the application had limits. */
@WebMvcTest(ShopController.class)
class PlainSliceTest {
    @Autowired
    MockMvcTester mvc;

    @Test
    void nothingIsLimitedAndHandlersStillGetTheirContextAndLimiter() {
        for (int i = 0; i < 3; i++) {
            assertThat(mvc.get().uri("/quote")).hasStatusOk().doesNotContainHeader("RateLimit-Limit");
            assertThat(mvc.get().uri("/v1/report")).hasStatusOk();
            assertThat(mvc.post().uri("/pay")).hasStatusOk();
        }
    }
}

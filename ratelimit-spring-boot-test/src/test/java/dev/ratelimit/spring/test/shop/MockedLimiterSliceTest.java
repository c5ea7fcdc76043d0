package dev.ratelimit.spring.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

@WebMvcTest(ShopController.class)
class MockedLimiterSliceTest {
    @Autowired
    MockMvcTester mvc;

    @MockitoBean
    RateLimiter limiter;

    @Test
    void theMockReplacesTheSlicesLimiter() {
        when(limiter.tryAcquire("payments", "card")).thenReturn(Decision.unlimited());

        assertThat(mvc.post().uri("/pay")).hasStatusOk();

        verify(limiter).tryAcquire("payments", "card");
    }
}

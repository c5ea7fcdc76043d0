package dev.ratelimit.spring.test;

import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.TestExecutionListener;

/** Clears what the last test left in a shared context, before the next one's own set-up. */
final class FreshStartListener implements TestExecutionListener {
    @Override
    public void beforeTestMethod(TestContext test) {
        if (TestContextAnnotationUtils.hasAnnotation(test.getTestClass(), AutoConfigureRateLimit.class)) {
            ApplicationContext context = test.getApplicationContext();
            context.getBean(RateLimitClock.class).rewind();
            context.getBean(RenewableStore.class).renew();
        }
    }
}

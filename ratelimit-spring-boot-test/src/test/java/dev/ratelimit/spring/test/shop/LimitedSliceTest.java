package dev.ratelimit.spring.test.shop;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

@WebMvcTest(ShopController.class)
class LimitedSliceTest extends LimitsAreOn {
    @Nested
    class InANestedClass {
        @RepeatedTest(2)
        void eachTestStartsAfreshToo() {
            eachTestStartsAfresh();
        }
    }
}

package example;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

@WebMvcTest(Api.class)
class PlainSliceTest {
    @Autowired
    MockMvcTester mvc;

    @Test
    void nothingIsLimited() {
        for (int i = 0; i < 3; i++) {
            assertThat(mvc.get().uri("/hello")).hasStatusOk();
            assertThat(mvc.post().uri("/code?account=a&code=wrong")).hasStatusOk();
        }
    }
}

package example;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.test.web.reactive.server.WebTestClient;

@WebFluxTest(Api.class)
class PlainSliceTest {
    @Autowired
    WebTestClient client;

    @Test
    void nothingIsLimited() {
        for (int i = 0; i < 3; i++) {
            client.get().uri("/hello").exchange().expectStatus().isOk();
            client.post()
                    .uri("/code?account=a&code=wrong")
                    .exchange()
                    .expectStatus()
                    .isOk();
        }
    }
}

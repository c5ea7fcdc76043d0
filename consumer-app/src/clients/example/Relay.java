package example;

import dev.ratelimit.spring.OutboundLimitException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;

/** Calls a partner through each of Boot's clients, which all try five times. */
@RestController
class Relay {
    private final AtomicInteger arrivals = new AtomicInteger();
    private final Consumer<String> restClient;
    private final Consumer<String> restTemplate;
    private final Consumer<String> webClient;

    Relay(RestClient.Builder blocking, RestTemplateBuilder templates, WebClient.Builder reactive) {
        ClientHttpRequestInterceptor interceptor = (request, body, next) -> {
            for (int i = 0; i < 4; i++) {
                next.execute(request, body).close();
            }
            return next.execute(request, body);
        };
        ExchangeFilterFunction filter = (request, next) -> next.exchange(request)
                .flatMap(ClientResponse::releaseBody)
                .repeat(3)
                .then(next.exchange(request));
        RestClient rest =
                blocking.build().mutate().requestInterceptor(interceptor).build();
        var template = templates.interceptors(interceptor).build();
        WebClient web = reactive.filter(filter).build();
        restClient = url -> rest.get().uri(url).retrieve().toBodilessEntity();
        restTemplate = url -> template.getForObject(url, String.class);
        webClient = url -> web.get().uri(url).retrieve().toBodilessEntity().block();
    }

    /** How many tries of each client reached the partner before one was refused. */
    @GetMapping("/relay")
    String relay(@RequestParam int port) {
        String partner = "http://127.0.0.1:" + port + "/partner?client=";
        return triesUntilRefused(restClient, partner + "rest") + " "
                + triesUntilRefused(restTemplate, partner + "template") + " "
                + triesUntilRefused(webClient, partner + "web");
    }

    @GetMapping("/partner")
    void partner() {
        arrivals.incrementAndGet();
    }

    private String triesUntilRefused(Consumer<String> client, String url) {
        arrivals.set(0);
        try {
            client.accept(url);
            return "unlimited";
        } catch (OutboundLimitException refused) {
            return arrivals.toString();
        }
    }
}

package dev.ratelimit.sample;

import dev.ratelimit.spring.RateLimited;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;

/** Every route here is under the policy {@code per-key}, by its path. */
@RestController
@RequestMapping("/v1")
class MessageController {
    record Message(int id, String author, String text) {}

    private static final List<Message> MESSAGES = List.of(
            new Message(1, "ci", "Build 412 passed"),
            new Message(2, "ci", "Deploy of build 412 started"),
            new Message(3, "monitor", "Deploy finished with no errors"));

    @GetMapping("/messages")
    List<Message> messages() {
        return MESSAGES;
    }

    @GetMapping("/search")
    @RateLimited(cost = 10)
    List<Message> search(@RequestParam(defaultValue = "") String q) {
        String wanted = q.toLowerCase(Locale.ROOT);
        return MESSAGES.stream()
                .filter(message -> message.text().toLowerCase(Locale.ROOT).contains(wanted))
                .toList();
    }

    @GetMapping(path = "/export", produces = "text/plain")
    @RateLimited("export")
    String export() {
        return MESSAGES.stream()
                .map(message -> message.author() + ": " + message.text() + "\n")
                .collect(Collectors.joining());
    }

    /** Each key may have two streams open. */
    @GetMapping(path = "/stream", produces = "text/event-stream")
    @RateLimited(limit = "2 concurrent", key = "api-key")
    Flux<Message> stream() {
        return Flux.interval(Duration.ZERO, Duration.ofSeconds(1))
                .zipWithIterable(MESSAGES, (tick, message) -> message);
    }

    @GetMapping("/report")
    @RateLimited("reports")
    Map<String, Long> messagesByAuthor() {
        return MESSAGES.stream().collect(Collectors.groupingBy(Message::author, Collectors.counting()));
    }
}

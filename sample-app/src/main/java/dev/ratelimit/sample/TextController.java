package dev.ratelimit.sample;

import io.swagger.v3.oas.annotations.Hidden;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class TextController {
    record Text(String phone, String text) {
        Text {
            Assert.hasText(phone, "phone must not be blank");
            Assert.hasText(text, "text must not be blank");
        }
    }

    private final TextSender sender;

    TextController(TextSender sender) {
        this.sender = sender;
    }

    @PostMapping("/v1/texts")
    @Nullable
    String send(@RequestBody Text text) {
        return sender.send(text.phone(), text.text());
    }

    /** Stands in for a partner's API, so that the sample needs no network. */
    @Hidden
    @PostMapping("/gateway/texts")
    String gateway(@RequestBody String text) {
        return "Sent " + text.length() + " characters";
    }
}

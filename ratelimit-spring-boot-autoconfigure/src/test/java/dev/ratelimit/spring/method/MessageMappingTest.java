package dev.ratelimit.spring.method;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.spring.RateLimited;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.handler.annotation.DestinationVariable;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.SimpMessagingTemplate;
import org.springframework.messaging.simp.annotation.support.SimpAnnotationMethodMessageHandler;
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.stereotype.Controller;

/** Messages go through the handler that serves STOMP, from the channel on which a WebSocket would put them. */
class MessageMappingTest {
    @Test
    void eachMessageIsChargedByItsArgumentsAndARefusalReachesTheExceptionHandler() {
        ExecutorSubscribableChannel inbound = new ExecutorSubscribableChannel();
        MessageChannel outbound = (message, timeout) -> true;
        Workers.with("ratelimit.policies.chat.limit: 2/h", Chat.class)
                .withBean(
                        SimpAnnotationMethodMessageHandler.class,
                        () -> new SimpAnnotationMethodMessageHandler(
                                inbound, outbound, new SimpMessagingTemplate(outbound)))
                .run(context -> {
                    for (String room : List.of("a", "a", "a", "b")) {
                        SimpMessageHeaderAccessor headers = SimpMessageHeaderAccessor.create();
                        headers.setDestination("/rooms/" + room);
                        headers.setSessionId("session");
                        headers.setSessionAttributes(new HashMap<>());
                        inbound.send(MessageBuilder.createMessage("hello", headers.getMessageHeaders()));
                    }

                    assertThat(context.getBean(Chat.class).heard()).containsExactly("a", "a", "refused", "b");
                });
    }

    @Controller
    static class Chat {
        private final List<String> heard = new ArrayList<>();

        @MessageMapping("/rooms/{room}")
        @RateLimited(policy = "chat", key = "#room")
        void say(@DestinationVariable String room) {
            heard.add(room);
        }

        @MessageExceptionHandler(RateLimitExceededException.class)
        void refused() {
            heard.add("refused");
        }

        List<String> heard() {
            return heard;
        }
    }
}

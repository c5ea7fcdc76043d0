package dev.ratelimit.recipes;

import dev.ratelimit.spring.RateLimited;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

@Component
class MailQueue {
    interface MailServer {
        void send(String mail);
    }

    private final MailServer server;

    MailQueue(MailServer server) {
        this.server = server;
    }

    @JmsListener(destination = "mail", concurrency = "4")
    @RateLimited("mail")
    void onMail(String mail) {
        server.send(mail);
    }
}

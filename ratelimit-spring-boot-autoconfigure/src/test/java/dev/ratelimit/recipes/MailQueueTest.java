package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.Waits;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.core.JmsTemplate;

@Tag("slow")
class MailQueueTest {
    private static final ActiveMQConnectionFactory BROKER = new ActiveMQConnectionFactory(
            "vm://mail?broker.persistent=false&broker.useJmx=false&jms.prefetchPolicy.all=1");

    @Test
    void twoInstancesSendEveryMailAtTenASecondTogether() {
        try (WebApp one = start();
                WebApp other = start()) {
            JmsTemplate queue = new JmsTemplate(BROKER);
            IntStream.range(0, 31).forEach(i -> queue.convertAndSend("mail", "mail " + i));
            List<Long> here = one.bean(Mail.class).sentMillis;
            List<Long> there = other.bean(Mail.class).sentMillis;
            Waits.eventually().until(() -> here.size() + there.size() == 31);

            assertThat(List.of(here, there)).noneMatch(List::isEmpty);
            List<Long> sent =
                    List.of(here, there).stream().flatMap(List::stream).sorted().toList();
            // The first ten run on cold code.
            assertThat(sent.get(30) - sent.get(10)).isBetween(1901L, 2099L);
        }
    }

    private static WebApp start() {
        return Recipes.application("listener", "", MailQueue.class, Mail.class)
                .realTime()
                .start();
    }

    @EnableJms
    static class Mail implements MailQueue.MailServer {
        final List<Long> sentMillis = new CopyOnWriteArrayList<>();

        @Override
        public void send(String mail) {
            sentMillis.add(System.nanoTime() / 1_000_000);
        }

        @Bean
        static DefaultJmsListenerContainerFactory jmsListenerContainerFactory() {
            DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
            factory.setConnectionFactory(BROKER);
            factory.setSessionTransacted(true);
            return factory;
        }
    }
}

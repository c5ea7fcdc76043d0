package dev.ratelimit.spring.reactive;

import static dev.ratelimit.spring.testing.WebApp.basic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.ReactiveCallerResolver;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import dev.ratelimit.testing.TestRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Mono;

/** BlockHound cannot be removed once it is installed, so the application runs in a JVM of its own. */
@Tag("slow")
class BlockHoundTest {
    private static final String FOUND = "Blocked in ";

    @Test
    void nothingOfTheLimitersBlocksAnEventLoop(@TempDir Path scratch) throws Exception {
        Path log = scratch.resolve("log");
        Process run = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+AllowRedefinitionToAddDeleteMethods",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Watched.class.getName(),
                        TestRedis.shared().host(),
                        Integer.toString(TestRedis.shared().port()))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(run.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(run.exitValue()).as(Files.readString(log)).isZero();
            assertThat(Files.readAllLines(log))
                    .filteredOn(line -> line.startsWith(FOUND))
                    .singleElement()
                    .asString()
                    .contains("sleepsOnPurpose");
        } finally {
            run.destroyForcibly();
        }
    }

    @RestController
    public static class Watched {
        private static final String SETTINGS = """
                management.endpoints.web.exposure.include: ratelimit
                ratelimit.policies:
                  guesses: { limit: 5/h, key: ip, paths: /**, count: bad-credentials }
                  users:   { limit: 900/h, key: user, paths: /** }
                  keys:    { limit: 900/h, key: "bean:keys+param:name", paths: POST /** }
                """;

        /**
         * Sends each kind of request, with Redis up and then with Redis silent, and prints where event loops blocked.
         */
        public static void main(String[] redis) throws IOException {
            Set<String> places = ConcurrentHashMap.newKeySet();
            BlockHound.install(hound -> hound.blockingMethodCallback(method -> {
                // Up to the first Reactor operator, the frames are those of whoever made the call.
                String frames = StackWalker.getInstance()
                        .walk(stack -> stack.dropWhile(
                                        frame -> !frame.getMethodName().equals("checkBlocking"))
                                .takeWhile(frame -> !frame.getClassName().startsWith("reactor.core.publisher."))
                                .map(Object::toString)
                                .collect(Collectors.joining(" < ")));
                if (frames.contains("dev.ratelimit")) {
                    places.add(FOUND + frames);
                }
            }));
            try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
                exercise(redis[0], Integer.parseInt(redis[1]));
                exercise("127.0.0.1", silent.getLocalPort());
            }
            places.forEach(System.out::println);
        }

        private static void exercise(String host, int port) {
            try (WebApp app = EventLoopTest.application("hound-" + UUID.randomUUID(), host, port, SETTINGS)
                    .beans(Watched.class, EventLoopTest.Tracing.class)
                    .reactive()
                    .security()
                    .actuator()
                    .start()) {
                String[] right = {"Authorization", basic("ann", "pw"), "X-API-Key", "k", "Origin", "http://app.test"};
                for (String path : List.of(
                        "/thread", "/thread", "/charged", "/settled", "/own", "/sleep", "/actuator/ratelimit")) {
                    assertThat(app.get(path, right).status()).as(path).isEqualTo(200);
                }
                assertThat(app.get("/own", right).status()).isEqualTo(429);
                assertThat(app.form("/form", "name=iris").status()).isEqualTo(200);
                String upload = "--b\r\nContent-Disposition: form-data; name=\"name\"\r\n\r\niris\r\n--b--\r\n";
                assertThat(app.send("POST", "/form", upload, "Content-Type", "multipart/form-data; boundary=b")
                                .status())
                        .isEqualTo(200);
                List<CompletableFuture<Reply>> flood = IntStream.range(0, 300)
                        .mapToObj(i -> app.sendAsync("GET", "/shared", ""))
                        .toList();
                assertThat(flood.stream().map(reply -> reply.join().status())).containsOnly(200, 429);
                assertThat(app.statuses(7, "/form", "Authorization", basic("ann", "wrong")))
                        .containsOnly(401, 429);
            }
        }

        @GetMapping("/sleep")
        void sleepsOnPurpose() throws InterruptedException {
            Thread.sleep(1);
        }

        @PostMapping("/form")
        void form() {}

        @Bean
        ReactiveCallerResolver keys() {
            return exchange -> Mono.delay(Duration.ofMillis(1)).thenReturn(Caller.of("key"));
        }

        /** Its manager stays on the event loop, so that the later stages run there too. */
        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .authenticationManager(login -> login.getCredentials().equals("pw")
                            ? Mono.just(
                                    UsernamePasswordAuthenticationToken.authenticated(login.getName(), null, List.of()))
                            : Mono.error(new BadCredentialsException("wrong")))
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }
}

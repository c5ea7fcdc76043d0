package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.RestController;

/** The limiter and the application agree on a parameter's value, or the request goes no further. */
class ParametersTest extends SharedAppTest {
    private static final Caller ANONYMOUS = Caller.anonymous("127.0.0.1");
    private static final String FORM = "Content-Type: application/x-www-form-urlencoded";
    private static final String[] MULTIPART = {"Content-Type", "multipart/form-data; boundary=b"};

    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                ratelimit.policies:
                  login:   { limit: 2/h, key: "param:username", paths: POST /login, count: bad-credentials }
                  account: { limit: 9/h, key: "param:username", paths: /open/** }
                  trial:   { limit: 9/h, key: "param:username", paths: POST /quiet/login, mode: shadow }
                  number:  { limit: 9/h, key: "param:id", paths: /json/** }
                """, Api.class, SecurityTest.Rules.class).security();
    }

    /** The JDK's client sends no malformed URL. A redirect that leads away from the login is given as 200. */
    private int post(String target, String form) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            String request = "POST " + target + " HTTP/1.0\r\n" + FORM + "\r\nContent-Length: " + form.length()
                    + "\r\n\r\n" + form;
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            String response = new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
            return response.contains(" 302 ") && !response.contains("/login")
                    ? 200
                    : Integer.parseInt(response.substring(9, 12));
        }
    }

    @ParameterizedTest
    @CsvSource({"?x=%zz, ''", "?x=%ff, ''", "?=x, ''", "'', &x=%zz"})
    void aRequestThatTheServerCannotParseSignsNobodyIn(String query, String tail) throws IOException {
        for (String path : List.of("/login", "/quiet/login")) {
            assertThat(post(path, "username=iris&password=pw")).isEqualTo(200);
            assertThat(post(path + query, "username=iris&password=pw" + tail)).isBetween(400, 401);
        }
    }

    @Test
    void aMalformedQueryDoesNotOpenALockedAccount() throws IOException {
        post("/login", "username=iris&password=wrong");
        post("/login", "username=iris&password=wrong");

        assertThat(post("/login", "username=iris&password=pw")).isEqualTo(429);
        assertThat(post("/login?x=%zz", "username=iris&password=pw")).isBetween(400, 401);
        assertThat(post("/open/raw?x=%zz", "username=iris")).isBetween(400, 401);
        assertThat(app.bean(Api.class).rawCalls).hasValue(0);
    }

    @ParameterizedTest
    @CsvSource({
        "/open/param, username[]=iris, X-None",
        "/open/model, username[]=iris, X-None",
        "/open/model, Username=iris, X-None",
        "/open/model, !username=iris, X-None",
        "/open/model, username=iris&!username=decoy&username[]=decoy, X-None",
        "/open/model/iris, '', X-None",
        "/open/model, '', Username"
    })
    void everyWayInWhichSpringBindsTheNameIsCharged(String path, String form, String header) {
        assertThat(app.form(path, form, header, "iris").body()).isEqualTo("iris");
        assertThat(used("account", "iris")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "username=decoy&Username[]=iris",
                "username=decoy&!Username=iris",
                "username[]=decoy&Username=iris"
            })
    void spellingsThatDisagreeAreRefused(String form) {
        assertThat(app.form("/open/model", form).status()).isBetween(400, 401);
        assertThat(used("account", ANONYMOUS)).isEqualTo(1);
    }

    @Test
    void aPartThatPosesAsAFileIsChargedAndNoQueryHidesIt() {
        String upload =
                "--b\r\nContent-Disposition: form-data; name=\"username\"; filename=\"f\"\r\n\r\niris\r\n--b--\r\n";

        assertThat(app.send("POST", "/open/part", upload, MULTIPART).body()).isEqualTo("iris");
        assertThat(app.send("POST", "/open/part?username=iris", upload, MULTIPART)
                        .body())
                .isEqualTo("iris");
        assertThat(app.send("POST", "/open/part?username=decoy", upload, MULTIPART)
                        .status())
                .isBetween(400, 401);
        assertThat(used("account", "iris")).isEqualTo(2);
    }

    @Test
    void aNumbersSpellingsAreOneCallerOnlyWhereTheHandlerTakesANumber() {
        for (String path : List.of("/json/number?id=042", "/json/number?id=0x2A", "/json/record?id=%2B42")) {
            assertThat(app.get(path).body()).isEqualTo("42");
        }
        app.get("/json/text?id=042");

        assertThat(List.of(used("number", "42"), used("number", "042"))).containsExactly(3L, 1L);
    }

    public static class Login {
        private String username;

        public String getUsername() {
            return username;
        }

        public void setUsername(String username) {
            this.username = username;
        }
    }

    record Account(Long id) {}

    @RestController
    static class Api {
        final AtomicInteger rawCalls = new AtomicInteger();

        @PostMapping("/open/param")
        String param(@RequestParam String username) {
            return username;
        }

        @PostMapping({"/open/model", "/open/model/{username}"})
        String model(Login login) {
            return login.getUsername();
        }

        @PostMapping("/open/part")
        String part(@RequestPart String username) {
            return username;
        }

        @PostMapping("/open/raw")
        void raw() {
            rawCalls.incrementAndGet();
        }

        @GetMapping("/json/number")
        long number(@RequestParam("id") long account) {
            return account;
        }

        @GetMapping("/json/record")
        long record(Account account) {
            return account.id();
        }

        @GetMapping("/json/text")
        void text(@RequestParam String id) {}
    }
}

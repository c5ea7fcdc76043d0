package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A tab of headless Chromium, from the PATH or the system property {@code chromium}, driven by the DevTools protocol.
 */
public final class Browser implements AutoCloseable {
    private static final Pattern REPLY_ID = Pattern.compile("^\\{\"id\":(\\d+)");

    private final Map<Integer, CompletableFuture<String>> replies = new ConcurrentHashMap<>();
    private final Process chromium;
    private final WebSocket socket;
    private String session = "";

    /** Takes an empty directory, such as a JUnit {@code @TempDir}. */
    public Browser(Path scratch) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("chromium", "chromium"),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + scratch,
                "--remote-debugging-port=0"));
        if ("root".equals(System.getProperty("user.name"))) {
            command.add("--no-sandbox"); // Chromium refuses to start as root with it.
        }
        command.add("about:blank");
        Path log = scratch.resolve("chromium.log");
        chromium = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            Waits.eventually().untilAsserted(() -> assertThat(log).content().containsPattern("ws://\\S+\\s"));
            socket = HttpClient.newHttpClient()
                    .newWebSocketBuilder()
                    .buildAsync(URI.create(find("(ws://\\S+)", Files.readString(log))), new Replies())
                    .join();
            String tab = find("\"targetId\":\"(\\w+)", call("Target.createTarget", "{'url':'about:blank'}"));
            session = find(
                    "\"sessionId\":\"(\\w+)",
                    call("Target.attachToTarget", "{'targetId':'" + tab + "','flatten':true}"));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Returns once the page has loaded. */
    public void open(String url) {
        run("window.isPreviousPage = true");
        call("Page.navigate", "{'url':'" + url + "'}");
        await("!window.isPreviousPage && document.readyState === 'complete'");
    }

    /** The value of a JavaScript expression, as text. In it, {@code $} finds an element by a CSS selector. */
    public String run(String expression) {
        String script =
                "(async $ => encodeURIComponent(await (" + expression + ")))(css => document.querySelector(css))";
        String quoted = script.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        String reply = send("Runtime.evaluate", "{\"awaitPromise\":true,\"expression\":\"" + quoted + "\"}");
        return URLDecoder.decode(
                find("\"result\":\\{\"result\":\\{\"type\":\"string\",\"value\":\"([^\"]*)", reply), UTF_8);
    }

    /** An element's visible text. */
    public String text(String selector) {
        return run("$('" + selector + "').checkVisibility() ? $('" + selector + "').innerText : ''");
    }

    public void await(String condition) {
        Waits.eventually()
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(run(condition)).as(condition).isEqualTo("true"));
    }

    public void awaitText(String selector, String... parts) {
        Waits.eventually()
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(text(selector)).contains(parts));
    }

    /** Sends a DevTools command, whose parameters are JSON with single quotes, and returns the reply. */
    public String call(String method, String parameters) {
        return send(method, parameters.replace('\'', '"'));
    }

    private String send(String method, String parameters) {
        int id = replies.size() + 1;
        CompletableFuture<String> reply = new CompletableFuture<>();
        replies.put(id, reply);
        String to = session.isEmpty() ? "" : ",\"sessionId\":\"" + session + "\"";
        socket.sendText("{\"id\":%s,\"method\":\"%s\",\"params\":%s%s}".formatted(id, method, parameters, to), true)
                .join();
        return find(
                "^(\\{\"id\":\\d+,\"result\".*)",
                reply.orTimeout(60, TimeUnit.SECONDS).join());
    }

    private static String find(String regex, String text) {
        Matcher matcher = Pattern.compile(regex).matcher(text);
        if (!matcher.find()) {
            throw new IllegalStateException("Chromium answered " + text);
        }
        return matcher.group(1);
    }

    @Override
    public void close() {
        List<ProcessHandle> helpers = chromium.descendants().toList();
        chromium.destroyForcibly().onExit().join();
        helpers.forEach(ProcessHandle::destroyForcibly);
    }

    private final class Replies implements WebSocket.Listener {
        private final StringBuilder message = new StringBuilder();

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
            message.append(part);
            if (last) {
                Matcher id = REPLY_ID.matcher(message);
                if (id.find()) {
                    replies.get(Integer.valueOf(id.group(1))).complete(message.toString());
                }
                message.setLength(0);
            }
            from.request(1);
            return null;
        }
    }
}

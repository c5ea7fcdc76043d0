package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.store.PageStore;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Keeps pages on the first shard. See {@code pages.lua}. */
final class RedisPageStore implements PageStore {
    private final KeyLayout layout;
    private final Supplier<CompletableFuture<Session>> session;

    RedisPageStore(KeyLayout layout, Supplier<CompletableFuture<Session>> session) {
        this.layout = layout;
        this.session = session;
    }

    @Override
    public List<String> read(List<String> names, List<String> words) {
        return call("read", names, words.stream());
    }

    @Override
    public Set<String> write(List<Write> writes) {
        List<String> written = call(
                "write",
                writes.stream().map(Write::name).toList(),
                writes.stream()
                        .flatMap(write -> Stream.of(
                                write.replaces(), write.text(), write.life().toMillis())));
        return IntStream.range(0, writes.size())
                .filter(i -> written.get(i).equals("1"))
                .mapToObj(i -> writes.get(i).name())
                .collect(Collectors.toSet());
    }

    private List<String> call(String action, List<String> names, Stream<?> fields) {
        byte[] argument =
                Script.textArgument(Stream.concat(Stream.of(action), fields).toArray());
        byte[][] keys = Stream.concat(Stream.of(layout.probe()), names.stream().map(layout::page))
                .toArray(byte[][]::new);
        try {
            return Script.textReply(
                    session.get().join().call(Script.PAGES, argument, keys).join());
        } catch (CompletionException e) {
            throw new StoreUnavailableException("Redis cannot be reached", e.getCause());
        }
    }
}

package dev.ratelimit.bench;

import dev.ratelimit.Limit;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;

/** Spring Cloud Gateway's script, called straight through Lettuce, without Gateway's own Reactor layers. */
final class GatewayPeer extends Peer {
    private final RedisClient client;
    private final RedisCommands<String, String> commands;
    private final String sha;
    private final List<String[]> arguments;

    GatewayPeer(RedisURI redis, List<Tier> tiers) {
        super(tiers);
        client = Clients.lettuce(redis);
        commands = client.connect().sync();
        sha = commands.scriptLoad(script());
        arguments = tiers.stream().map(tier -> arguments(tier.limit())).toList();
    }

    static String script() {
        return Programs.resource("META-INF/scripts/request_rate_limiter.lua");
    }

    /** Gateway's rate is whole tokens a second, and at least one. */
    static int perSecond(Limit limit) {
        return Math.toIntExact(Math.max(1, limit.tokens() / limit.period().toSeconds()));
    }

    /** The rate a second, the capacity, no time (so that Redis's is used) and the cost. */
    private static String[] arguments(Limit limit) {
        return new String[] {"" + perSecond(limit), "" + limit.tokens(), "", "1"};
    }

    @Override
    Verdict decide(int tier, String caller) {
        String prefix = "request_rate_limiter.{" + key(tier, caller) + "}.";
        String[] keys = {prefix + "tokens", prefix + "timestamp"};
        List<Long> reply = commands.evalsha(sha, ScriptOutputType.MULTI, keys, arguments.get(tier));
        return new Verdict(reply.get(0) == 1, reply.get(1), 1);
    }

    @Override
    public void close() {
        client.shutdown();
    }
}

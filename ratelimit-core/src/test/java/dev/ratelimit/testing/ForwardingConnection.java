package dev.ratelimit.testing;

import dev.ratelimit.redis.ScriptConnection;
import java.util.concurrent.CompletionStage;

/** A real connection, on which a test intercepts the calls of scripts that Redis knows. */
public abstract class ForwardingConnection implements ScriptConnection {
    protected final ScriptConnection real;

    protected ForwardingConnection(ScriptConnection real) {
        this.real = real;
    }

    @Override
    public CompletionStage<byte[]> eval(byte[] script, byte[][] keys, byte[] argument) {
        return real.eval(script, keys, argument);
    }

    @Override
    public void close() {
        real.close();
    }
}

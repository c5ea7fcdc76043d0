package dev.ratelimit.redis;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.concurrent.atomic.AtomicLong;

/** Counts what a new connection reads, for about as long as TLS, logging in and choosing a database take. */
final class FirstReads extends ChannelInboundHandlerAdapter {
    private final AtomicLong reads;
    private int left = 8;

    FirstReads(AtomicLong reads) {
        this.reads = reads;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        reads.incrementAndGet();
        if (--left == 0) {
            context.pipeline().remove(this);
        }
        context.fireChannelRead(message);
    }
}

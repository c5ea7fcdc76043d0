package dev.ratelimit.bench;

import io.lettuce.core.RedisURI;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Puts Redis further away: what is sent to it arrives later, in order, with nothing held up behind it. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write shows as the contender's own error.
final class DelayingProxy implements AutoCloseable {
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final RedisURI uri;

    /** Netty's own timer rounds up to milliseconds, which under load would double the delay. */
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    DelayingProxy(RedisURI redis, Duration delay) {
        Channel listening = new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        connect(client, redis, delay);
                    }
                })
                .bind(redis.getHost(), 0)
                .syncUninterruptibly()
                .channel();
        uri = RedisURI.create(redis.getHost(), ((InetSocketAddress) listening.localAddress()).getPort());
    }

    RedisURI uri() {
        return uri;
    }

    private void connect(Channel client, RedisURI redis, Duration delay) {
        var connecting = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .handler(new Relay(client, Duration.ZERO))
                .connect(redis.getHost(), redis.getPort());
        connecting.addListener(connected -> {
            client.pipeline().addLast(new Relay(connecting.channel(), delay));
            client.config().setAutoRead(true);
        });
    }

    @Override
    public void close() {
        timer.shutdownNow();
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    private final class Relay extends ChannelInboundHandlerAdapter {
        private final Channel to;
        private final Duration delay;

        Relay(Channel to, Duration delay) {
            this.to = to;
            this.delay = delay;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            if (delay.isZero()) {
                to.writeAndFlush(bytes);
            } else {
                timer.schedule(() -> to.writeAndFlush(bytes), delay.toNanos(), TimeUnit.NANOSECONDS);
            }
        }

        /** Jedis closes a connection with a reset. */
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            to.close();
        }
    }
}

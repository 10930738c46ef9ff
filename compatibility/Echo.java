import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A Netty echo server on loopback, and its clients. The argument picks the transport: {@code nio}, or {@code epoll} (JNI). */
final class Echo {
    @ChannelHandler.Sharable
    private static final class Handler extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.writeAndFlush(message);
        }
    }

    public static void main(String[] arguments) throws Exception {
        boolean epoll = arguments[0].equals("epoll");
        EventLoopGroup group = epoll ? new EpollEventLoopGroup(2) : new NioEventLoopGroup(2);
        try (var clients = Executors.newCachedThreadPool()) {
            var server = new ServerBootstrap()
                    .group(group)
                    .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                    .childHandler(new Handler())
                    .bind(InetAddress.getLoopbackAddress(), 0)
                    .sync()
                    .channel();
            var address = (InetSocketAddress) server.localAddress();
            var talks = IntStream.range(0, 8).<Callable<Long>>mapToObj(seed -> () -> talk(address, new Random(seed)));
            for (var echoed : clients.invokeAll(talks.toList())) {
                System.out.println(server.getClass().getSimpleName() + " echoed " + echoed.get() + " bytes");
            }
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    private static long talk(InetSocketAddress server, Random random) throws IOException {
        long echoed = 0;
        try (var socket = new Socket(server.getAddress(), server.getPort())) {
            socket.setTcpNoDelay(true);
            for (int round = 0; round < 200; round++) {
                var message = new byte[1 + random.nextInt(32_768)];
                random.nextBytes(message);
                socket.getOutputStream().write(message);
                if (!Arrays.equals(message, socket.getInputStream().readNBytes(message.length))) {
                    throw new IOException("the echo differs in round " + round);
                }
                echoed += message.length;
            }
        }
        return echoed;
    }
}

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** A Netty HTTP server on loopback, and a client. The argument picks the transport: {@code nio} or {@code epoll}. */
final class Web {
    private static final class Handler extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            var body = Unpooled.copiedBuffer(request.uri() + " got " + request.content().toString(UTF_8), UTF_8);
            var response = new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, body);
            context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
        }
    }

    public static void main(String[] arguments) throws Exception {
        boolean epoll = arguments[0].equals("epoll");
        EventLoopGroup group = epoll ? new EpollEventLoopGroup(2) : new NioEventLoopGroup(2);
        try {
            var server = new ServerBootstrap()
                    .group(group)
                    .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                    .childHandler(new ChannelInitializer<Channel>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            channel.pipeline()
                                    .addLast(new HttpServerCodec(), new HttpObjectAggregator(1 << 16), new Handler());
                        }
                    })
                    // Netty's substitutions give this field accessors.
                    .bind(NetUtil.LOCALHOST4, 0)
                    .sync()
                    .channel();
            var address = (InetSocketAddress) server.localAddress();
            for (int page = 0; page < 100; page++) {
                try (var socket = new Socket(address.getAddress(), address.getPort())) {
                    String request = "POST /" + page + " HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi";
                    socket.getOutputStream().write(request.getBytes(UTF_8));
                    System.out.println(new String(socket.getInputStream().readAllBytes(), UTF_8).lines().toList());
                }
            }
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }
}

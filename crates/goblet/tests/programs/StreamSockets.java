// Checks TCP and Unix-domain sockets on the loopback interface: blocking, selected and asynchronous.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.concurrent.FutureTask;
import jdk.net.ExtendedSocketOptions;

public class StreamSockets {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    public static void main(String[] args) throws Exception {
        blocking();
        selected();
        try (var server = AsynchronousServerSocketChannel.open().bind(ANY_PORT); var client = AsynchronousSocketChannel.open()) {
            client.connect(server.getLocalAddress()).get();
            var read = server.accept().get().read(ByteBuffer.allocate(9));
            show("asynchronous", () -> client.write(ByteBuffer.allocate(5)).get() + " " + read.get());
        }
        unixDomain();
    }

    static void blocking() throws Exception {
        try (var server = new ServerSocket(0, 5, ANY_PORT.getAddress()); var client = new Socket()) {
            show("in use", () -> new ServerSocket(server.getLocalPort(), 5, ANY_PORT.getAddress()));
            client.connect(server.getLocalSocketAddress(), 60_000);
            Socket accepted = server.accept();
            show("addresses", () -> accepted.getInetAddress() + " " + (accepted.getPort() == client.getLocalPort()));
            client.setTcpNoDelay(true);
            client.setReceiveBufferSize(20_000);
            client.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 77);
            show("options", () -> client.getTcpNoDelay() + " " + client.getReceiveBufferSize() + " " + client.getSoLinger() + " " + client.getOption(ExtendedSocketOptions.TCP_KEEPIDLE));
            client.getOutputStream().write(new byte[] {1, 2, 3});
            show("read", () -> accepted.getInputStream().read() + " " + accepted.getInputStream().available());
            accepted.shutdownOutput();
            show("end", client.getInputStream()::read);
            accepted.setSoTimeout(10);
            show("timeout", () -> accepted.getInputStream().readNBytes(3));
            accepted.setSoTimeout(0);
            client.setSoLinger(true, 0);
            client.close();
            show("reset", accepted.getInputStream()::read);

            var waiting = new FutureTask<>(server::accept);
            Thread acceptor = Thread.ofPlatform().start(waiting);
            acceptor.join(50);
            server.close();
            acceptor.join();
            show("closed while accepting", () -> waiting.exceptionNow().getClass());
        }
        // A port that is bound but does not listen refuses connections, and no other program can take it.
        try (var reserved = new Socket()) {
            reserved.bind(ANY_PORT);
            show("refused", () -> SocketChannel.open(reserved.getLocalSocketAddress()));
            show("refused later", () -> { new Socket().connect(reserved.getLocalSocketAddress(), 60_000); return "connected"; });
        }
    }

    static void selected() throws Exception {
        try (var selector = Selector.open(); var server = ServerSocketChannel.open(StandardProtocolFamily.INET).bind(ANY_PORT); var client = SocketChannel.open()) {
            server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            show("idle", () -> server.accept() + " " + selector.selectNow() + " " + selector.wakeup().select());
            client.configureBlocking(false);
            client.connect(server.getLocalAddress());
            while (!client.finishConnect()) Thread.onSpinWait();
            show("acceptable", () -> selector.select(key -> {}));
            SocketChannel accepted = server.accept();
            accepted.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            ByteBuffer[] parts = {ByteBuffer.allocate(2), ByteBuffer.allocateDirect(9)};
            show("nothing yet", () -> accepted.read(parts));
            client.write(new ByteBuffer[] {ByteBuffer.allocate(3), ByteBuffer.allocate(4)});
            show("readable", () -> selector.select(key -> {}) + " " + accepted.read(parts));
        }
    }

    static void unixDomain() throws Exception {
        Path directory = Files.createTempDirectory("sockets");
        var address = UnixDomainSocketAddress.of(directory.resolve("socket"));
        show("no server", () -> SocketChannel.open(address));
        try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address); var client = SocketChannel.open(address); var accepted = server.accept()) {
            show("unix", () -> server.getLocalAddress().equals(address) + " [" + accepted.getRemoteAddress() + "] " + client.write(ByteBuffer.allocate(4)) + " " + accepted.read(ByteBuffer.allocate(9)));
            show("peer", () -> accepted.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName().equals(System.getProperty("user.name")));
        }
        show("long path", () -> SocketChannel.open(UnixDomainSocketAddress.of(directory.resolve("x".repeat(200)))));
        Files.delete(address.getPath());
        Files.delete(directory);
    }

    interface Step { Object run() throws Exception; }

    static void show(String label, Step step) {
        try {
            System.out.println(label + ": " + step.run());
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }
}

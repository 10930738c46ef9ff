// Checks UDP, local names and the loopback interface.
import static java.net.StandardSocketOptions.*;

import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.util.*;

public class Datagrams {
    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        var anyPort = new InetSocketAddress(loopback, 0);
        NetworkInterface local = NetworkInterface.getByInetAddress(loopback);
        show("localhost", () -> List.of(InetAddress.getAllByName("localhost")));
        show("reverse", () -> InetAddress.getByAddress(loopback.getAddress()).getHostName());
        show("interface", () -> local + " " + local.getIndex() + " " + local.getInterfaceAddresses() + " " + local.getHardwareAddress());
        show("flags", () -> List.of(local.isUp(), local.isLoopback(), local.isPointToPoint(), local.supportsMulticast(), local.isVirtual(), local.getMTU()));
        show("found", () -> local.equals(NetworkInterface.getByName(local.getName())) + " " + local.equals(NetworkInterface.getByIndex(local.getIndex())));
        show("all", () -> NetworkInterface.networkInterfaces().map(NetworkInterface::getName).sorted().toList() + " " + NetworkInterface.getByName("absent0"));

        try (var one = DatagramChannel.open().bind(anyPort); var two = DatagramChannel.open(StandardProtocolFamily.INET).bind(anyPort)) {
            ByteBuffer small = ByteBuffer.allocate(4);
            show("send", () -> one.send(ByteBuffer.allocate(10), two.getLocalAddress()));
            show("truncated", () -> two.receive(small).equals(one.getLocalAddress()) + " " + small.position());
            show("too large", () -> one.send(ByteBuffer.allocate(70_000), two.getLocalAddress()));
            one.connect(two.getLocalAddress());
            two.connect(one.getLocalAddress());
            show("connected", () -> two.write(new ByteBuffer[] {ByteBuffer.allocate(1), ByteBuffer.allocate(2)}) + " " + one.read(small.clear()));
            one.disconnect().configureBlocking(false);
            show("nothing", () -> one.receive(small));
            for (var channel : List.of(one, two)) {
                channel.setOption(IP_MULTICAST_TTL, 9).setOption(IP_MULTICAST_LOOP, false).setOption(IP_TOS, 16).setOption(IP_MULTICAST_IF, local);
                show("options", () -> List.of(channel.getOption(IP_MULTICAST_TTL), channel.getOption(IP_MULTICAST_LOOP), channel.getOption(IP_TOS), channel.getOption(IP_MULTICAST_IF)));
                MembershipKey key = channel.join(InetAddress.getByName("239.1.2.3"), local);
                key.block(loopback).unblock(loopback).drop();
            }
        }
        try (var socket = new DatagramSocket(anyPort)) {
            var packet = new DatagramPacket(new byte[9], 9);
            socket.setSoTimeout(10);
            show("timeout", () -> { socket.receive(packet); return "received"; });
            socket.setSoTimeout(0);
            socket.send(new DatagramPacket(new byte[] {7, 8}, 2, socket.getLocalSocketAddress()));
            socket.receive(packet);
            show("packet", () -> packet.getLength() + " " + packet.getData()[1] + " " + packet.getAddress());
        }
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

import java.lang.management.ManagementFactory;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** What the tools look at. Its first argument says what it does. */
public class Service {
    static class Ledger {}

    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object litter;

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("deadlocks")) {
            deadlock();
        }
        System.out.println("ready");
        switch (arguments[0]) {
            case "sleeps" -> Thread.sleep(600_000);
            case "spins" -> {
                while (true) {
                    Thread.onSpinWait();
                }
            }
            case "collects" -> {
                for (int round = 0; round < 40; round++) {
                    litter = new byte[1 << 10];
                    System.gc();
                }
            }
            case "fills" -> {
                for (int round = 0; round < 2; round++) {
                    try {
                        while (true) {
                            KEPT.add(new int[50_000]);
                        }
                    } catch (OutOfMemoryError full) {
                        KEPT.clear();
                    }
                }
            }
            case "knocks" -> {
                try (var socket = SocketChannel.open(UnixDomainSocketAddress.of(arguments[1]))) {
                    socket.write(ByteBuffer.wrap("1\0getversion\0\0\0\0".getBytes(StandardCharsets.UTF_8)));
                    System.out.println(socket.read(ByteBuffer.allocate(8)) > 0 ? "served" : "refused");
                } catch (java.io.IOException closed) {
                    System.out.println("refused");
                }
            }
            default -> System.in.read();
        }
    }

    static void deadlock() throws InterruptedException {
        var ledger = new Ledger();
        var lock = new ReentrantLock();
        var bothHold = new CountDownLatch(2);
        Thread.ofPlatform().name("payer").daemon().start(() -> pay(ledger, lock, bothHold));
        Thread.ofPlatform().name("auditor").daemon().start(() -> audit(ledger, lock, bothHold));
        Thread.ofVirtual().name("idler").start(LockSupport::park);
        while (ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null) {
            Thread.sleep(10);
        }
    }

    static void pay(Ledger ledger, ReentrantLock lock, CountDownLatch bothHold) {
        synchronized (ledger) {
            meet(bothHold);
            lock.lock();
        }
    }

    static void audit(Ledger ledger, ReentrantLock lock, CountDownLatch bothHold) {
        lock.lock();
        meet(bothHold);
        synchronized (ledger) {
            lock.unlock();
        }
    }

    static void meet(CountDownLatch bothHold) {
        bothHold.countDown();
        while (bothHold.getCount() > 0) {
            Thread.yield();
        }
    }
}

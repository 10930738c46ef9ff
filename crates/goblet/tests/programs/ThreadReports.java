// Checks what a thread's state, its bean and a thread dump say of monitors, waits and counts.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class ThreadReports {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();

    static class Bell {}

    static class Outer {}

    interface Task {
        void run() throws Exception;
    }

    static Thread start(Thread.Builder builder, Thread.State goal, Task task) throws Exception {
        Thread thread = builder.start(() -> {
            try {
                task.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        });
        await(thread, goal);
        return thread;
    }

    static Thread start(String name, Thread.State goal, Task task) throws Exception {
        return start(Thread.ofPlatform().name(name).daemon(), goal, task);
    }

    static void await(Thread thread, Thread.State goal) throws Exception {
        while (thread.getState() != goal) Thread.sleep(1);
    }

    static ThreadInfo info(Thread thread) {
        return BEAN.getThreadInfo(new long[] {thread.threadId()}, true, true)[0];
    }

    static void show(Thread thread) {
        ThreadInfo info = info(thread);
        var held = Arrays.stream(info.getLockedMonitors()).map(it -> it.getClassName() + " in " + it.getLockedStackFrame().getMethodName());
        System.out.println(info.getThreadName() + " " + thread.getState() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName()
                + " of " + info.getLockOwnerName() + ", holds " + held.toList());
    }

    public static void main(String[] args) throws Exception {
        counts();
        notified();
        frames();
        dump();
        deadlocks();
        pools();
    }

    static void counts() throws Exception {
        var all = Thread.getAllStackTraces().keySet();
        System.out.println("counted less listed: " + List.of(BEAN.getThreadCount() - all.size(), BEAN.getAllThreadIds().length - all.size(),
                BEAN.dumpAllThreads(false, false).length - all.size(), BEAN.getDaemonThreadCount() - all.stream().filter(Thread::isDaemon).count()));
        BEAN.resetPeakThreadCount();
        long live = BEAN.getThreadCount(), started = BEAN.getTotalStartedThreadCount();
        boolean isGone = true;
        for (int round = 0; round < 200; round++) {
            Thread brief = Thread.ofPlatform().start(() -> {});
            brief.join();
            isGone &= BEAN.getThreadCount() == live && BEAN.getThreadInfo(brief.threadId()) == null && BEAN.getThreadCpuTime(brief.threadId()) == -1;
        }
        System.out.println("gone " + isGone + ", peak +" + (BEAN.getPeakThreadCount() - live) + ", started +" + (BEAN.getTotalStartedThreadCount() - started));
    }

    static void notified() throws Exception {
        Object bell = new Bell(), outer = new Outer();
        Thread waiter = start("waiter", Thread.State.WAITING, () -> {
            synchronized (outer) { synchronized (bell) { synchronized (bell) { bell.wait(); } } }
        });
        show(waiter);
        synchronized (bell) {
            Thread late = start("late", Thread.State.BLOCKED, () -> { synchronized (bell) {} });
            show(waiter);
            show(late);
            ThreadInfo before = info(waiter);
            bell.notify();
            show(waiter);
            System.out.println("blocked +" + (info(waiter).getBlockedCount() - before.getBlockedCount()) + ", waited +" + (info(waiter).getWaitedCount() - before.getWaitedCount()));
        }
        waiter.join();
        waiter = start("interrupted", Thread.State.TIMED_WAITING, () -> {
            synchronized (bell) {
                try {
                    bell.wait(1_000_000);
                } catch (InterruptedException e) {}
            }
        });
        synchronized (bell) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
            show(waiter);
        }
        long waits = info(Thread.currentThread()).getWaitedCount();
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkNanos(1000);
        Thread.sleep(1);
        System.out.println("waited +" + (info(Thread.currentThread()).getWaitedCount() - waits));
    }

    static synchronized void inStatic(Object outer, Task task) throws Exception {
        synchronized (outer) {}
        try {
            synchronized (outer) { throw new IllegalStateException(); }
        } catch (IllegalStateException e) {
            new ThreadReports().inInstance(outer, task);
        }
    }

    synchronized void inInstance(Object outer, Task task) throws Exception {
        kept = this;
        for (int round = 0; round < 1; round++) {
            synchronized (outer) { inBlock(task); }
        }
    }

    static Object kept;

    static void inBlock(Task task) throws Exception {
        synchronized (Bell.class) { task.run(); }
    }

    static void frames() throws Exception {
        Object outer = new Outer();
        for (int round = 0; round < 500; round++) inStatic(outer, () -> {});
        var gate = new Semaphore(0);
        Thread nested = start("nested", Thread.State.WAITING, () -> inStatic(outer, gate::acquire));
        show(nested);
        Thread entering = start("entering", Thread.State.BLOCKED, () -> { synchronized (gate) { inStatic(outer, () -> {}); } });
        ThreadInfo info = info(entering);
        System.out.println(info.getLockOwnerName() + " " + info.getLockedMonitors().length + " " + info.getLockedMonitors()[0].getLockedStackDepth());
        gate.release();
        entering.join();
    }

    static void dump() throws Exception {
        Object bell = new Bell(), outer = new Outer(), gate = new Object();
        var threads = new ArrayList<Thread>();
        synchronized (gate) {
            threads.add(start(Thread.ofVirtual().name("dumped-1"), Thread.State.WAITING, () -> { synchronized (outer) { LockSupport.park(bell); } }));
            threads.add(start(Thread.ofVirtual().name("dumped-2"), Thread.State.BLOCKED, () -> inBlock(() -> { synchronized (gate) {} })));
            threads.add(start("dumped-3", Thread.State.BLOCKED, () -> { synchronized (bell) { synchronized (gate) {} } }));
            Path file = Path.of("dump.txt").toAbsolutePath();
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            var entries = Arrays.stream(Files.readString(file).split("\n\n")).filter(entry -> entry.contains("\"dumped-"));
            entries.map(entry -> entry.split("\"")[1] + entry.lines().filter(line -> line.contains(" - ")).map(line -> line.strip().replaceAll("@.*", "")).toList())
                    .sorted().forEach(System.out::println);
        }
        LockSupport.unpark(threads.getFirst());
        for (Thread thread : threads) thread.join();
    }

    static void deadlocks() throws Exception {
        Lock first = new ReentrantLock(), second = new ReentrantLock();
        var gate = new Semaphore(0);
        Thread one = start("one", Thread.State.WAITING, () -> { first.lock(); gate.acquire(); second.tryLock(1, TimeUnit.DAYS); });
        start("two", Thread.State.WAITING, () -> { second.lock(); first.lock(); });
        start("bystander", Thread.State.WAITING, first::lock);
        var upgraded = new ReentrantReadWriteLock();
        start("alone", Thread.State.WAITING, () -> { upgraded.readLock().lock(); upgraded.writeLock().lock(); });
        System.out.println("deadlocked " + BEAN.findDeadlockedThreads());
        gate.release();
        await(one, Thread.State.TIMED_WAITING);
        System.out.println("deadlocked " + Arrays.stream(BEAN.getThreadInfo(BEAN.findDeadlockedThreads())).map(ThreadInfo::getThreadName).toList());
    }

    static void pools() throws Exception {
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.NON_HEAP).toList();
        System.out.println("thresholds " + pools.stream().allMatch(pool -> pool.isUsageThresholdSupported() && !pool.isCollectionUsageThresholdSupported()));
        var metaspace = pools.stream().filter(pool -> pool.getName().equals("Metaspace")).findAny().orElseThrow();
        var notices = new LinkedBlockingQueue<MemoryNotificationInfo>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener(
                (notice, context) -> notices.add(MemoryNotificationInfo.from((CompositeData) notice.getUserData())), null, null);
        byte[] bytes;
        try (var in = ThreadReports.class.getResourceAsStream("ThreadReports.class")) {
            bytes = in.readAllBytes();
        }
        metaspace.setUsageThreshold(metaspace.getUsage().getUsed() + 500_000);
        var loaders = new ArrayList<ClassLoader>();
        while (!metaspace.isUsageThresholdExceeded()) loaders.add(new ClassLoader() {{ defineClass(null, bytes, 0, bytes.length); }});
        while (loaders.size() < 300) loaders.add(new ClassLoader() {{ defineClass(null, bytes, 0, bytes.length); }});
        System.gc();
        System.out.println(notices.take().getPoolName() + " " + metaspace.getUsageThresholdCount());
        long full = metaspace.getUsage().getUsed();
        loaders.clear();
        System.gc();
        System.out.println("shrinks " + (metaspace.getUsage().getUsed() < full) + ", peak " + (metaspace.getPeakUsage().getUsed() >= full));
        metaspace.resetPeakUsage();
        System.out.println("peak " + (metaspace.getPeakUsage().getUsed() < full));
    }
}

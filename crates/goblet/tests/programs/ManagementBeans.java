// Checks the platform's management beans, by the facts that must hold on any VM.
import com.sun.management.*;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class ManagementBeans {
    public static void main(String[] args) throws Exception {
        var runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println((runtime.getPid() == ProcessHandle.current().pid()) + " " + (runtime.getUptime() >= 0) + " " + (runtime.getStartTime() <= System.currentTimeMillis()));
        var classes = ManagementFactory.getClassLoadingMXBean();
        System.out.println("classes " + (classes.getLoadedClassCount() > 100) + " " + classes.isVerbose());
        var system = ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class);
        System.out.println(List.of(system.getTotalMemorySize() > 0, system.getMaxFileDescriptorCount() > 2, system.getFreeMemorySize() > 0, system.getOpenFileDescriptorCount() > 2, system.getProcessCpuTime() >= 0, system.getCpuLoad() <= 1));
        System.out.println(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption("ObjectAlignmentInBytes").getValue());
        defineAndForget();
        memory();
        System.out.println("unloaded " + (classes.getUnloadedClassCount() > 0));
        threads();
        figures();
        thresholds();
    }

    static byte[][] kept = new byte[1000][];

    static void figures() throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int index = 0; index < kept.length; index++) {
            kept[index] = new byte[1000];
            if (index == 500) System.gc();
        }
        long allocated = threads.getThreadAllocatedBytes(new long[] {Thread.currentThread().threadId(), Long.MAX_VALUE})[0] - before;
        System.out.println("allocated " + allocated / 100_000 + " " + (threads.getTotalThreadAllocatedBytes() >= allocated));
        System.out.println("waited " + threads.getThreadInfo(Thread.currentThread().threadId()).getWaitedTime());
        threads.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(20);
        System.out.println("waited " + (threads.getThreadInfo(Thread.currentThread().threadId()).getWaitedTime() >= 19));
        System.out.println("compiled " + (ManagementFactory.getCompilationMXBean().getTotalCompilationTime() >= 0));
    }

    static void thresholds() throws Exception {
        var notices = new LinkedBlockingQueue<String>();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener((notice, context) -> notices.add(notice.getType()), null, null);
        var old = ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()).findAny().get();
        old.setUsageThreshold(1);
        old.setCollectionUsageThreshold(1);
        System.gc();
        var types = new TreeSet<String>();
        while (types.size() < 2) types.add(notices.take());
        System.out.println(types + " " + (old.getCollectionUsageThresholdCount() > 0));
    }

    static void defineAndForget() throws Exception {
        class Brief {}
        try (var in = ManagementBeans.class.getResourceAsStream("ManagementBeans$1Brief.class")) {
            byte[] bytes = in.readAllBytes();
            new ClassLoader() {{ defineClass(null, bytes, 0, bytes.length); }};
        }
    }

    static void memory() throws Exception {
        var causes = new LinkedBlockingQueue<String>();
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) collector).addNotificationListener((notification, context) -> {
                var info = GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
                causes.add(info.getGcCause() + " " + info.getGcAction() + " " + info.getGcInfo().getMemoryUsageAfterGc().containsKey("Metaspace"));
            }, null, null);
        }
        System.gc();
        String cause;
        do cause = causes.take(); while (!cause.startsWith("System"));
        System.out.println(cause);
        var memory = ManagementFactory.getMemoryMXBean();
        System.out.println("used " + (memory.getHeapMemoryUsage().getUsed() > 0) + " " + (memory.getNonHeapMemoryUsage().getUsed() > 0));
        System.out.println("pools " + ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(pool ->
                pool.getUsage().getUsed() <= pool.getPeakUsage().getUsed() && pool.getMemoryManagerNames().length > 0
                        && (pool.getCollectionUsage() != null) == (pool.getType() == MemoryType.HEAP)));
    }

    static void threads() throws Exception {
        var threads = ManagementFactory.getThreadMXBean();
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        var bothHold = new CyclicBarrier(2);
        var builder = Thread.ofPlatform().daemon();
        Thread one = builder.name("one").start(() -> { synchronized (monitor) { await(bothHold); lock.lock(); } });
        Thread two = builder.name("two").start(() -> { lock.lock(); await(bothHold); synchronized (monitor) {} });
        long[] stuck;
        while ((stuck = threads.findDeadlockedThreads()) == null) Thread.sleep(1);
        Arrays.sort(stuck);
        for (ThreadInfo info : threads.getThreadInfo(stuck, true, true)) {
            System.out.println(info.getThreadName() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName()
                    + ", holds " + info.getLockedMonitors().length + " and " + info.getLockedSynchronizers().length + ", " + (info.getBlockedCount() + info.getWaitedCount() > 0));
        }
        System.out.println(threads.findMonitorDeadlockedThreads() + " " + threads.getThreadInfo(two.threadId(), 1).getStackTrace()[0] + " " + threads.getThreadInfo(Long.MAX_VALUE));
        System.out.println((threads.getThreadCpuTime(one.threadId()) > 0) + " " + (threads.getCurrentThreadUserTime() >= 0) + " " + threads.getThreadCpuTime(Long.MAX_VALUE));
        System.out.println((threads.getDaemonThreadCount() >= 2) + " " + (threads.getPeakThreadCount() >= 3) + " " + (threads.dumpAllThreads(false, false).length >= 3));
    }

    static void await(CyclicBarrier barrier) {
        try {
            barrier.await();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }
}

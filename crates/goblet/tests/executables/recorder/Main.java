import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import jdk.jfr.*;
import jdk.jfr.consumer.*;
import jdk.management.jfr.*;

/** With no argument, it prints what its recordings hold, which is the same on every VM. */
public class Main {
    @Name("test.Everything")
    static class Everything extends Event {
        boolean flag = true;
        byte small = -2;
        char letter = '\uffee';
        short medium = -3;
        int number = Integer.MIN_VALUE;
        long large = Long.MIN_VALUE;
        float single = 1.5f;
        double precise = -0.25;
        String text = "a lone \ud800 and é, in a text that is long enough for the pool";
        Class<?> type = int[][].class;
        Thread thread = Thread.currentThread();
        transient int skipped;
    }

    @Name("test.Count")
    @StackTrace(false)
    public static class Count extends Event {
        public int index;
        public String text;

        static void commit(int index, String text) {
            var event = new Count();
            event.index = index;
            event.text = text;
            event.commit();
        }
    }

    @Name("test.Slow")
    @Threshold("1 h")
    static class Slow extends Event {}

    @Name("test.Periodic")
    @Period("endChunk")
    static class Periodic extends Count {}

    @Name("test.Manual")
    @Registered(false)
    static class Manual extends Event {}

    @Name("test.Plugin")
    public static class Plugin extends Event implements Runnable {
        Class<?> type = getClass();

        public void run() {
            commit();
        }
    }

    static class Lock {}

    /** An executable may initialize this class while it is built. */
    static final Everything EARLY = new Everything();

    static volatile Object sink;

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            Count.commit(1, "at start");
            System.out.println("ready");
            System.in.read();
            Count.commit(2, "at exit");
            return;
        }
        ownEvents();
        manyThreads();
        inMemory();
        virtualMachine();
        tracing();
        streams();
    }

    interface Work {
        void run(Recording recording) throws Exception;
    }

    /** The settings are NAME#SETTING=VALUE, or the NAME of an event to enable. */
    static List<RecordedEvent> record(Work work, String... settings) throws Exception {
        var all = new HashMap<String, String>();
        for (var setting : settings) {
            var parts = setting.split("[#=]");
            all.put(parts[0] + "#enabled", "true");
            if (parts.length > 1) all.put(parts[0] + "#" + parts[1], parts[2]);
        }
        try (var recording = new Recording(all)) {
            recording.start();
            work.run(recording);
            return dump(recording);
        }
    }

    static List<RecordedEvent> dump(Recording recording) throws IOException {
        var file = Files.createTempFile(Path.of("."), "test", ".jfr");
        recording.dump(file);
        var events = RecordingFile.readAllEvents(file);
        Files.delete(file);
        events.sort(Comparator.comparing(RecordedEvent::getStartTime));
        return events;
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(event -> event.getEventType().getName().equals(name)).toList();
    }

    static String top(RecordedEvent event) {
        var frame = event.getStackTrace().getFrames().getFirst();
        return frame.getMethod().getType().getName() + "." + frame.getMethod().getName() + ":" + frame.getLineNumber();
    }

    static boolean isIn(RecordedEvent event, String method) {
        var trace = event.getStackTrace();
        return trace != null && trace.getFrames().stream().anyMatch(it -> it.getMethod().getName().equals(method));
    }

    static void expect(List<RecordedEvent> events, String name, Predicate<RecordedEvent> test) {
        System.out.println(name + " " + named(events, name).stream().anyMatch(test));
    }

    static void ownEvents() throws Exception {
        System.out.println(EARLY.isEnabled() + " " + EventType.getEventType(Everything.class).getName());
        FlightRecorder.addPeriodicEvent(Periodic.class, () -> new Periodic().commit());
        var name = new AnnotationElement(Name.class, "test.Made");
        var factory = EventFactory.create(List.of(name), List.of(new ValueDescriptor(int.class, "value")));
        var loader = new ArrayList<WeakReference<ClassLoader>>();
        var events = record(recording -> {
            EARLY.commit();
            Thread.ofVirtual().name("light").start(() -> new Everything().commit()).join();
            var slow = new Slow();
            slow.begin();
            System.out.println(slow.isEnabled() + " " + slow.shouldCommit());
            slow.commit();
            new Manual().commit();
            FlightRecorder.register(Manual.class);
            new Manual().commit();
            var made = factory.newEvent();
            made.set(0, 7);
            made.commit();
            Count.commit(0, "x".repeat(200_000));
            loader.add(runPlugin());
            System.gc();
        });
        for (var event : named(events, "test.Everything")) {
            for (var field : List.of("flag", "small", "medium", "number", "large", "single", "precise")) {
                System.out.print(event.<Object>getValue(field) + " ");
            }
            var thread = event.getThread();
            System.out.println((int) event.getChar("letter") + " " + event.getString("text").equals(EARLY.text));
            System.out.println(event.getClass("type").getName() + " " + event.getThread("thread").getJavaName());
            System.out.println(thread.getJavaName() + " " + thread.isVirtual() + " " + thread.getThreadGroup().getName());
            System.out.println(event.hasField("skipped") + " " + top(event));
        }
        for (var type : List.of("test.Slow", "test.Manual")) System.out.println(type + " " + named(events, type).size());
        expect(events, "test.Periodic", event -> event.hasField("index"));
        expect(events, "test.Made", event -> event.getInt("value") == 7);
        expect(events, "test.Count", event -> event.getString("text").length() == 200_000);
        expect(events, "test.Plugin", event -> event.getClass("type").getClassLoader().getName().equals("plugins"));
        System.out.println("unloaded " + loader.getFirst().refersTo(null) + ", enabled " + EARLY.isEnabled());
    }

    static WeakReference<ClassLoader> runPlugin() throws Exception {
        byte[] bytes;
        try (var in = Main.class.getResourceAsStream("Main$Plugin.class")) {
            bytes = in.readAllBytes();
        }
        var loader = new ClassLoader("plugins", null) {
            Class<?> define() {
                return defineClass("Main$Plugin", bytes, 0, bytes.length);
            }
        };
        ((Runnable) loader.define().getConstructor().newInstance()).run();
        return new WeakReference<>(loader);
    }

    /** Chunks end while threads write, and no event may lose its thread or its string. */
    static void manyThreads() throws Exception {
        int each = 3000;
        var events = record(recording -> {
            var threads = new ArrayList<Thread>();
            for (var builder : List.of(Thread.ofPlatform(), Thread.ofVirtual(), Thread.ofVirtual())) {
                var text = "a text for the pool, from writer " + threads.size();
                threads.add(builder.name(text).start(() -> {
                    for (int i = 0; i < each; i++) {
                        Count.commit(i, text);
                        if (i % 100 == 0) LockSupport.parkNanos(1_000_000);
                    }
                }));
            }
            while (threads.stream().anyMatch(Thread::isAlive)) FlightRecorder.getFlightRecorder().takeSnapshot().close();
        });
        var whole = named(events, "test.Count").stream().filter(it -> it.getThread().getJavaName().equals(it.getString("text")));
        System.out.println(whole.count() + " of " + 3 * each);
    }

    /** Memory keeps the newest events. */
    static void inMemory() throws Exception {
        try (var recording = new Recording()) {
            recording.setToDisk(false);
            recording.start();
            for (int i = 0; i < 300; i++) Count.commit(i, i + "x".repeat(100_000));
            var kept = named(dump(recording), "test.Count");
            var last = kept.getLast();
            System.out.println("in memory " + last.getInt("index") + " " + last.getString("text").length());
            if (System.getProperty("java.vm.name").contains("goblet") && kept.size() > 110) throw new Error("unbounded");
        }
    }

    static void spin() {
        long end = System.nanoTime() + 20_000_000;
        while (System.nanoTime() < end) for (int i = 0; i < 1000; i++) sink = new long[20];
    }

    static void contend() throws Exception {
        var lock = new Lock();
        var rival = new Thread(() -> {
            synchronized (lock) {
                lock.notify();
            }
        }, "rival");
        synchronized (lock) {
            rival.start();
            while (rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            lock.wait();
        }
        rival.join();
        LockSupport.parkNanos(lock, 1_000_000);
    }

    static void transfer() throws Exception {
        try (var file = new RandomAccessFile("data", "rw")) {
            file.write(new byte[5]);
        }
        var loopback = InetAddress.getLoopbackAddress();
        try (var server = new ServerSocket(0, 1, loopback);
                var client = new Socket(loopback, server.getLocalPort());
                var served = server.accept()) {
            client.getOutputStream().write(new byte[3]);
            served.getInputStream().readNBytes(3);
        }
    }

    static void virtualMachine() throws Exception {
        var events = record(recording -> {
            contend();
            transfer();
            System.gc();
            // Samples and compilations are a matter of chance, so this goes on until it has them.
            for (var seen = List.<RecordedEvent>of(); !hasSamples(seen); seen = dump(recording)) {
                for (int i = 0; i < 10; i++) spin();
            }
        }, "jdk.JavaMonitorEnter", "jdk.JavaMonitorWait", "jdk.ThreadPark", "jdk.ThreadStart",
                "jdk.ThreadEnd", "jdk.FileWrite#threshold=0 ms", "jdk.SocketRead#threshold=0 ms",
                "jdk.GarbageCollection", "jdk.GCHeapSummary",
                "jdk.Compilation", "jdk.JVMInformation", "jdk.ExecutionSample#period=10 ms",
                "jdk.ObjectAllocationSample#throttle=100/s");
        Predicate<RecordedEvent> isLock = it -> it.getClass("monitorClass").getName().equals("Main$Lock");
        expect(events, "jdk.JavaMonitorEnter", isLock.and(it -> it.getThread("previousOwner").getJavaName().equals("main")));
        expect(events, "jdk.JavaMonitorWait", isLock.and(it -> it.getThread("notifier").getJavaName().equals("rival")));
        expect(events, "jdk.ThreadPark", it -> isIn(it, "contend") && it.getDuration("timeout").toMillis() == 1);
        expect(events, "jdk.ThreadStart", it -> isIn(it, "contend") && it.getThread("thread").getJavaName().equals("rival"));
        expect(events, "jdk.ThreadEnd", it -> it.getThread("thread").getJavaName().equals("rival"));
        expect(events, "jdk.FileWrite", it -> it.getLong("bytesWritten") == 5 && isIn(it, "transfer"));
        expect(events, "jdk.SocketRead", it -> it.getLong("bytesRead") == 3 && isIn(it, "transfer"));
        expect(events, "jdk.GarbageCollection", it -> it.getString("cause").equals("System.gc()"));
        expect(events, "jdk.GCHeapSummary", it -> it.getString("when").equals("After GC") && it.getLong("heapUsed") > 0);
        expect(events, "jdk.Compilation", it -> it.getLong("codeSize") > 0 && it.getValue("method") instanceof RecordedMethod);
        expect(events, "jdk.JVMInformation", it -> it.getLong("pid") == ProcessHandle.current().pid());
        expect(events, "jdk.ObjectAllocationSample", it -> it.getClass("objectClass").getName().equals("[J") && it.getLong("weight") > 0);
        expect(record(recording -> Thread.sleep(1), "jdk.ThreadSleep"), "jdk.ThreadSleep", it -> it.getDuration("time").toMillis() == 1);
    }

    static boolean hasSamples(List<RecordedEvent> events) {
        Predicate<String> hasSpin = name -> named(events, name).stream().anyMatch(event -> isIn(event, "spin"));
        return hasSpin.test("jdk.ExecutionSample")
                && hasSpin.test("jdk.ObjectAllocationSample")
                && !named(events, "jdk.Compilation").isEmpty();
    }

    static int traced(int value) {
        return value + 1;
    }

    static void tracing() throws Exception {
        var events = record(recording -> traced(traced(1)), "jdk.MethodTrace#filter=Main::traced", "jdk.MethodTiming#filter=Main::traced");
        System.out.println("traces " + named(events, "jdk.MethodTrace").stream().map(Main::top).toList());
        expect(events, "jdk.MethodTiming", it -> it.getLong("invocations") == 2);
    }

    static void streams() throws Exception {
        var server = ManagementFactory.getPlatformMBeanServer();
        var seen = new LinkedBlockingQueue<String>();
        try (var local = new RecordingStream(); var remote = new RemoteRecordingStream(server)) {
            for (EventStream stream : List.of(local, remote)) {
                stream.onEvent("test.Count", event -> seen.add(event.getString("text")));
                stream.startAsync();
            }
            Count.commit(0, "streamed");
            System.out.println(seen.take() + " " + seen.take());
            System.out.println(ManagementFactory.getPlatformMXBean(FlightRecorderMXBean.class).getRecordings().size());
        }
    }
}

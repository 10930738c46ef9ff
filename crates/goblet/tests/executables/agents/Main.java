import com.sun.tools.attach.VirtualMachine;
import java.lang.annotation.*;
import java.lang.classfile.*;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.stream.IntStream;

public class Main {
    static final int OLD = 100_001;
    static final int NEW = 100_002;

    static class Late { static String text() { return "as written"; } }
    static class Garbled {}

    interface Source { int get(); default int twice() { return 2 * OLD; } }

    static class Target implements Source {
        private static int secret = 5;
        static int value() { return OLD; }
        @Override public int get() { return OLD + secret + nestmate; }
        static synchronized String rich(long wide) {
            IntSupplier lambda = () -> OLD;
            try { return "n" + Integer.parseInt("x"); } catch (NumberFormatException e) { return wide + " " + 2.5 + " " + lambda.getAsInt(); }
        }
        static int around(Callable<?> middle, int depth) throws Exception {
            if (depth == 0) return OLD;
            middle.call();
            System.gc();
            return OLD + 1000 * (around(null, 0) - OLD) + "resolved late".length();
        }
    }

    private static int nestmate = 20;

    @Retention(RetentionPolicy.RUNTIME) @interface Label { String value(); long rank() default 1L << 40; }

    sealed interface Shape permits Circle {}
    @Label("first") record Circle<T extends Number>(@Label("radius") T radius) implements Shape {
        @Label("method") void labelled(@Label("parameter") int unused) throws java.io.IOException {}
    }

    static void to(int value) throws Exception {
        Agent.retransform(bytes -> Agent.replace(bytes, OLD, value), Target.class);
    }

    static byte[] bytesOf(Class<?> type) throws Exception {
        try (var in = Main.class.getResourceAsStream(type.getName() + ".class")) { return in.readAllBytes(); }
    }

    public static void main(String[] args) throws Throwable {
        if (Agent.instrumentation == null) {
            var self = VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid()));
            self.loadAgent("../agent.jar", "late");
            self.detach();
        }
        System.out.println(Agent.options + ": " + Late.text() + " " + new PriorityQueue<>() + ", seen " + Agent.SEEN);
        var probe = Class.forName("helper.Probe");
        System.out.println(probe.getClassLoader() + " " + probe.getPackage().getImplementationVersion());
        if (args.length > 0) return;
        if (Agent.options.equals("early")) attempt(() -> new Garbled());

        int before = Target.value();
        to(NEW);
        System.out.println("inlined " + before + " " + Target.value());
        calls();
        loops();
        to(OLD);
        System.out.println("obsolete frame " + Target.around(() -> { to(NEW); return null; }, 1));
        confinement();
        refusals();
        files();
        annotations();
        library(probe);
        unloading();
        System.out.println("done");
    }

    static void calls() throws Throwable {
        var handle = MethodHandles.lookup().findVirtual(Source.class, "get", MethodType.methodType(int.class));
        var method = Target.class.getDeclaredMethod("value");
        Source source = new Target();
        IntSupplier reference = source::get;
        for (int value : new int[] {OLD, NEW, 7}) {
            to(value);
            Agent.retransform(bytes -> Agent.replace(bytes, 2 * OLD, value), Source.class);
            System.out.println(List.of(source.get(), source.twice(), (int) handle.invokeExact(source), method.invoke(null), reference.getAsInt(), Target.rich(1L << 40)));
        }
    }

    static volatile long rounds;

    static void spin() {
        var recent = new int[1];
        while (Target.value() == OLD) recent[0] = (int) ++rounds;
    }

    static void loops() throws Exception {
        to(OLD);
        var gate = new Semaphore(0);
        Runnable sleepy = () -> { while (Target.value() == OLD) java.util.concurrent.locks.LockSupport.parkNanos(5_000_000); };
        Runnable inLibrary = () -> IntStream.generate(Target::value).filter(value -> value != OLD).findFirst();
        Runnable waiting = () -> { gate.acquireUninterruptibly(); System.out.println("after waiting " + Target.value()); };
        Runnable locked = () -> { synchronized (gate) { while (Target.value() == OLD) Thread.onSpinWait(); } };
        var threads = new ArrayList<Thread>();
        for (Runnable body : List.of(Main::spin, sleepy, inLibrary, waiting, locked)) threads.add(Thread.ofPlatform().start(body));
        for (Runnable body : List.of(sleepy, waiting)) threads.add(Thread.ofVirtual().start(body));
        while (gate.getQueueLength() < 2 || rounds < 3_000_000) Thread.sleep(20);
        to(NEW);
        gate.release(2);
        for (Thread thread : threads) thread.join();
    }

    static class Counter { int count; }
    static Object published;
    static class Callee {
        static int mode() { return OLD; }
        /** Too deep to inline whole. It publishes its argument only once it is redefined. */
        static void visit(Counter counter, int depth) {
            counter.count++;
            int never = OLD;
            if (never == NEW) published = counter;
            if (depth > 0) visit(counter, depth - 1);
        }
    }

    static boolean holdsLockOfLocal() {
        var counter = new Counter();
        synchronized (counter) {
            Callee.visit(counter, 5);
            return published != null && Thread.holdsLock(published);
        }
    }

    static void confinement() throws Exception {
        for (int i = 0; i < 100_000; i++) holdsLockOfLocal();
        Agent.retransform(bytes -> Agent.replace(bytes, OLD, NEW), Callee.class);
        System.out.println("lock is real " + holdsLockOfLocal());
    }

    static void attempt(Callable<?> action) {
        try {
            action.call();
            System.out.println("accepted");
        } catch (Throwable e) {
            System.out.println(e instanceof UnsupportedOperationException ? e : e.getClass());
        }
    }

    static void refusals() throws Exception {
        byte[] bytes = bytesOf(Target.class);
        var none = MethodTypeDesc.of(ConstantDescs.CD_void);
        var changes = List.of(
                Agent.change(bytes, ClassTransform.endHandler(type -> type.withField("added", ConstantDescs.CD_int, 0))),
                Agent.change(bytes, ClassTransform.endHandler(type -> type.withMethodBody("added", none, 0, CodeBuilder::return_))),
                Agent.change(bytes, ClassTransform.dropping(part -> part instanceof MethodModel it && it.methodName().equalsString("rich"))),
                Agent.change(bytes, ClassTransform.dropping(part -> part instanceof Interfaces)),
                Agent.change(bytes, ClassTransform.dropping(part -> part instanceof java.lang.classfile.attribute.NestHostAttribute)),
                Agent.change(bytes, ClassTransform.endHandler(type -> type.withFlags(ClassFile.ACC_FINAL))),
                Agent.replace(bytes, OLD, "no int"),
                Arrays.copyOf(bytes, 50),
                bytesOf(Late.class));
        var late = new ClassDefinition(Late.class, Agent.replace(bytesOf(Late.class), "as written", "never"));
        for (byte[] change : changes) {
            attempt(() -> { Agent.instrumentation.redefineClasses(late, new ClassDefinition(Target.class, change)); return null; });
        }
        Runnable hidden = () -> {};
        for (Class<?> type : List.of(int.class, String[].class, hidden.getClass())) {
            attempt(() -> { Agent.instrumentation.retransformClasses(type); return Agent.instrumentation.isModifiableClass(type); });
        }
        System.out.println("unchanged: " + Late.text() + " " + Target.value());
        Agent.instrumentation.redefineClasses(new ClassDefinition(Target.class, Agent.replace(bytes, OLD, 3)));
        Agent.retransform(same -> null, Target.class);
        System.out.println("redefined " + Target.value());
    }

    /** The files that a retransformation starts from are whole. */
    static void files() throws Exception {
        var loaded = Set.<Class<?>>of(Agent.instrumentation.getAllLoadedClasses());
        System.out.println(loaded.containsAll(List.of(Main.class, String[].class)) + " " + loaded.contains(int.class));
        System.out.println(List.of(Agent.instrumentation.getInitiatedClasses(Main.class.getClassLoader())).contains(Target.class));
        System.out.println(Agent.instrumentation.getObjectSize(new long[100]) - Agent.instrumentation.getObjectSize(new long[0]));
        Agent.retransform(bytes -> {
            var model = ClassFile.of().parse(bytes);
            var attributes = new TreeSet<String>();
            model.attributes().forEach(it -> attributes.add(it.attributeName().stringValue()));
            model.methods().forEach(method -> method.attributes().forEach(it -> attributes.add(it.attributeName().stringValue())));
            System.out.println(model.thisClass().name() + " " + ClassFile.of().verify(bytes) + " " + attributes);
            return bytes;
        }, Main.class, Shape.class, Circle.class, Label.class);
        Agent.retransform(bytes -> null, Object.class, String.class, Thread.class);
    }

    static void annotations() throws Exception {
        var early = Circle.class.getDeclaredMethod("labelled", int.class);
        var label = java.lang.classfile.Annotation.of(ClassDesc.of("Main$Label"), AnnotationElement.ofString("value", "second"), AnnotationElement.ofLong("rank", 9));
        var relabel = ClassTransform.endHandler(type -> type.with(RuntimeVisibleAnnotationsAttribute.of(label)));
        System.out.println(Circle.class.getAnnotation(Label.class).value());
        Agent.retransform(bytes -> ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL).transformClass(ClassFile.of().parse(bytes), relabel), Circle.class);
        var fresh = Circle.class.getDeclaredMethod("labelled", int.class);
        for (Label it : List.of(Circle.class.getAnnotation(Label.class), early.getAnnotation(Label.class), (Label) fresh.getParameterAnnotations()[0][0], Circle.class.getRecordComponents()[0].getAnnotation(Label.class))) {
            System.out.println(it.value() + " " + it.rank());
        }
        System.out.println(fresh.toGenericString());
    }

    /** A method of `java.base` comes to use a class that only the agent's manifest names. */
    static void library(Class<?> probe) throws Exception {
        var owner = ClassDesc.of(probe.getName());
        var mark = CodeTransform.ofStateful(() -> new CodeTransform() {
            @Override public void atStart(CodeBuilder code) { code.iconst_1().putstatic(owner, "hits", ConstantDescs.CD_int); }
            @Override public void accept(CodeBuilder code, CodeElement element) { code.with(element); }
        });
        var joiner = new StringJoiner(",");
        Agent.retransform(bytes -> Agent.change(bytes, ClassTransform.transformingMethodBodies(it -> it.methodName().equalsString("length"), mark)), StringJoiner.class);
        System.out.println("library " + probe.getField("hits").get(null) + " " + joiner.length() + " " + probe.getField("hits").get(null));
    }

    static void unloading() throws Exception {
        var gone = redefinedInOwnLoader();
        while (gone.get() != null) System.gc();
    }

    static WeakReference<Class<?>> redefinedInOwnLoader() throws Exception {
        byte[] bytes = bytesOf(Callee.class);
        Class<?> copy = new ClassLoader() { final Class<?> defined = defineClass(null, bytes, 0, bytes.length); }.defined;
        var mode = copy.getDeclaredMethod("mode");
        mode.setAccessible(true);
        Agent.retransform(it -> Agent.replace(it, OLD, NEW), copy);
        System.out.println("own loader " + mode.invoke(null));
        return new WeakReference<>(copy);
    }
}

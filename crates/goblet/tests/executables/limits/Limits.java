import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.lang.management.*;
import java.lang.reflect.Array;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Fills the room for metadata in several ways, and that for code, and goes on each time. */
public class Main {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        Loader ask() {
            findLoadedClass("Absent");
            return this;
        }
    }

    /** Its operator squares a number and adds one, so many times. */
    static byte[] operator(int steps) {
        return ClassFile.of().build(ClassDesc.of("Operator"), type -> type.withFlags(ACC_PUBLIC)
                .withInterfaceSymbols(ClassDesc.of(IntUnaryOperator.class.getName()))
                .withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("applyAsInt", MethodTypeDesc.of(CD_int, CD_int), ACC_PUBLIC, code -> {
                    code.iload(1);
                    for (int step = 0; step < steps; step++) code.dup().imul().iconst_1().iadd();
                    code.ireturn();
                }));
    }

    static void fill(String title, int threads, Callable<Object> step) throws Exception {
        var kept = Collections.synchronizedList(new ArrayList<Object>());
        var errors = Collections.synchronizedSet(new TreeSet<String>());
        Runnable filler = () -> {
            try {
                while (true) kept.add(step.call());
            } catch (Throwable e) {
                errors.add(e.toString());
            }
        };
        var all = new ArrayList<Thread>();
        while (all.size() < threads) all.add(Thread.ofPlatform().start(filler));
        for (Thread thread : all) thread.join();
        System.out.println(title + ": " + errors + " " + (kept.size() > 20));
        kept.clear();
        step.call();
    }

    static MemoryUsage peakOf(String name) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals(name)).findAny().orElseThrow().getPeakUsage();
    }

    static List<IntUnaryOperator> heat(byte[] bytes, int count, int expected) throws Exception {
        var operators = new ArrayList<IntUnaryOperator>();
        while (operators.size() < count) {
            operators.add((IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance());
            for (int call = 0; call < 300; call++) {
                if (operators.getLast().applyAsInt(3) != expected) throw new AssertionError();
            }
        }
        return operators;
    }

    /** With `Object`, the class has so many supertypes. */
    static void implementMany(int count) {
        var loader = new Loader();
        var names = IntStream.range(1, count).mapToObj(number -> ClassDesc.of("I" + number)).toList();
        var all = names.stream().map(name -> loader.define(ClassFile.of().build(name, type -> type.withFlags(ACC_INTERFACE | ACC_ABSTRACT)))).toList();
        var many = loader.define(ClassFile.of().build(ClassDesc.of("Many"), type -> type.withInterfaceSymbols(names)));
        if (!all.stream().allMatch(type -> type.isAssignableFrom(many))) throw new AssertionError();
    }

    public static void main(String[] args) throws Throwable {
        byte[] small = operator(1), medium = operator(1500), large = operator(15_000);
        int expected = 3;
        for (int step = 0; step < 1500; step++) expected = expected * expected + 1;
        var hot = heat(medium, 200, expected);
        System.out.println("code is full: " + (peakOf("CodeCache").getMax() - peakOf("CodeCache").getUsed() < 50_000));
        hot.clear();

        implementMany(1500);
        try {
            implementMany(1501);
        } catch (LinkageError e) {
            System.out.println(e.getMessage());
        }

        var lookup = MethodHandles.lookup();
        fill("large classes", 4, () -> new Loader().define(large));
        fill("small classes", 1, () -> new Loader().define(small));
        fill("hidden classes", 1, () -> lookup.defineHiddenClass(small, true));
        fill("loaders", 1, () -> new Loader().ask());
        fill("array classes", 1, () -> Array.newInstance(new Loader().define(small), new int[200]));
        for (int round = 0; round < 1000; round++) new Loader().define(large);
        System.out.println("garbage makes room");
    }
}

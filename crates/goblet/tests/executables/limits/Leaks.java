import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.module.*;
import java.nio.file.*;
import java.util.*;

/** A program that keeps nothing does not grow. Each habit would take at least 5 MB if its names or classes stayed. */
public class Main {
    interface Habit {
        void run(String name) throws Throwable;
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static final MemoryPoolMXBean POOL = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getName().equals("Metaspace")).findAny().orElseThrow();
    static int serial;

    static void check(String title, Class<?> outcome, Habit habit) {
        System.gc();
        long before = POOL.getUsage().getUsed();
        for (int round = 0; round < 500; round++) {
            Throwable thrown = null;
            try {
                habit.run("n" + serial++ + "x".repeat(20_000));
            } catch (Throwable e) {
                thrown = e;
            }
            if (outcome == null ? thrown != null : !outcome.isInstance(thrown)) throw new AssertionError(title, thrown);
        }
        // What fails is freed with no help from a collection.
        if (outcome == null) System.gc();
        long growth = POOL.getUsage().getUsed() - before;
        if (growth > 3 << 20) System.out.println(title + " keeps " + growth + " bytes");
    }

    static byte[] classOf(String name, ClassDesc superclass, String method, MethodTypeDesc type) {
        return ClassFile.of().build(ClassDesc.of(name), builder -> builder.withFlags(ACC_PUBLIC | ACC_ABSTRACT)
                .withSuperclass(superclass).withMethod(method, type, ACC_PUBLIC | ACC_ABSTRACT, _ -> {}));
    }

    static ModuleLayer layerWith(String name) {
        var reference = new ModuleReference(ModuleDescriptor.newModule(name).packages(Set.of(name)).build(), null) {
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        var finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String wanted) {
                return Optional.<ModuleReference>of(reference).filter(_ -> wanted.equals(name));
            }

            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
        var configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of(name));
        return ModuleLayer.boot().defineModules(configuration, _ -> new Loader());
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    public static void main(String[] args) throws Exception {
        var lookup = MethodHandles.lookup();
        var loader = new Loader();
        var absent = ClassNotFoundException.class;
        check("the boot loader", absent, name -> Class.forName(name, false, null));
        check("an array", absent, name -> Class.forName("[[L" + name + ";", false, null));
        check("a custom loader", absent, name -> Class.forName(name, false, loader));
        check("a method", NoSuchMethodException.class, name -> lookup.findStatic(Main.class, name, MethodType.methodType(int.class)));
        check("a field", NoSuchFieldException.class, name -> lookup.findGetter(Main.class, name, int.class));

        check("a missing superclass", NoClassDefFoundError.class,
                name -> loader.define(classOf(name + ".A", ClassDesc.of("Absent"), "m", MTD_void)));
        check("an inaccessible superclass", IllegalAccessError.class,
                name -> lookup.defineClass(classOf(name, ClassDesc.of("java.lang.Shutdown"), "m", MTD_void)));
        check("a final method", IncompatibleClassChangeError.class,
                name -> loader.define(classOf(name + ".A", CD_Object, "notify", MTD_void)));
        check("a duplicate", LinkageError.class, name -> lookup.defineClass(classOf("Main", CD_Object, name, MTD_void)));
        System.out.println(lookup.defineClass(classOf("AfterFailures", CD_Object, "m", MTD_void)));

        check("a package", null, name -> new Loader().define(classOf(name + ".A", CD_Object, "m", MTD_void)));
        check("a hidden class", null, name -> lookup.defineHiddenClass(classOf(name, CD_Object, "m", MTD_void), true));
        var random = new Random(1);
        check("a signature", null, _ -> new Loader().define(ClassFile.of().build(ClassDesc.of("A"), builder -> {
            for (int method = 0; method < 40; method++) {
                var parameters = random.ints(250).mapToObj(bits -> bits < 0 ? CD_int : CD_float).toList();
                builder.withMethod("m", MethodTypeDesc.of(CD_void, parameters), ACC_NATIVE, _ -> {});
            }
        })));
        check("a module", null, Main::layerWith);
        check("a loader constraint", null, name -> {
            var type = MethodTypeDesc.of(ClassDesc.of(name));
            var parent = new Loader();
            parent.define(classOf("Base", CD_Object, "m", type));
            byte[] bytes = classOf("Derived", ClassDesc.of("Base"), "m", type);
            Class.forName("Derived", true, new ClassLoader(parent) {{ defineClass(null, bytes, 0, bytes.length); }});
        });

        // No full collection comes while these die.
        String kept = new String("kept" + serial).intern();
        long before = residentMegabytes();
        for (int number = 0; number < 4_000_000; number++) Integer.toString(number).intern();
        System.out.println("interned strings are freed: " + (residentMegabytes() - before < 40));
        System.out.println("a live one stays: " + (kept == ("kept" + serial).intern()));
    }
}

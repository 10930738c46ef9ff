import java.lang.classfile.*;
import java.lang.classfile.attribute.NestHostAttribute;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Consumer;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** The first attempt to resolve a constant that ends, with a value or a {@code LinkageError}, decides all others. */
public class RememberedErrors {
    static final ClassDesc SELF = ClassDesc.of("RememberedErrors"), TARGET = ClassDesc.of("p.Target"), USER = ClassDesc.of("p.User");

    /** What each request for the target or a bootstrap method does first. Once they are used up, requests succeed. */
    static final Queue<Callable<Throwable>> SCRIPT = new ConcurrentLinkedQueue<>();

    @SuppressWarnings("unchecked")
    static <E extends Throwable> void act() throws E {
        Throwable failure;
        try {
            Callable<Throwable> step = SCRIPT.poll();
            failure = step == null ? null : step.call();
        } catch (Exception e) { throw new AssertionError(e); }
        if (failure != null) throw (E) failure;
    }

    public static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object... rest) {
        act();
        return null;
    }

    public static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type) {
        act();
        return new ConstantCallSite(MethodHandles.empty(type));
    }

    static class Loader extends ClassLoader {
        static { registerAsParallelCapable(); }

        Loader() { super("test", RememberedErrors.class.getClassLoader()); }

        Class<?> define(ClassDesc name, Consumer<ClassBuilder> body) {
            byte[] bytes = ClassFile.of().build(name, body);
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals("p.Target")) return super.loadClass(name, resolve);
            act();
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : define(TARGET, type -> type.withField("f", CD_int, ACC_STATIC)
                .withMethodBody("m", MTD_void, ACC_STATIC, CodeBuilder::return_));
        }
    }

    static class OwnError extends LinkageError {
        OwnError() { super("own"); }
    }

    static String describe(Throwable e) {
        return e.toString().replaceAll("@(0x)?[0-9a-f]+", "@") + (e.getCause() == null ? "" : " <- " + describe(e.getCause()));
    }

    static Callable<String> user(Consumer<CodeBuilder> code) {
        Class<?> user = new Loader().define(USER, type -> type.withFlags(ACC_PUBLIC)
            .withMethodBody("run", MTD_void, ACC_PUBLIC | ACC_STATIC, code.andThen(CodeBuilder::return_)));
        return () -> {
            try {
                user.getMethod("run").invoke(null);
                return "fine";
            } catch (InvocationTargetException e) { return describe(e.getCause()); }
        };
    }

    /** A second attempt begins and ends during the first. */
    static void race(Consumer<CodeBuilder> code, Throwable slow, Throwable quick) throws Exception {
        Callable<String> user = user(code);
        SCRIPT.add(() -> {
            FutureTask<String> other = new FutureTask<>(user);
            new Thread(other).start();
            System.out.println("  quick: " + other.get());
            return slow;
        });
        SCRIPT.add(() -> quick);
        System.out.println("  slow: " + user.call());
        System.out.println("  later: " + user.call());
    }

    public static void main(String[] args) throws Exception {
        DirectMethodHandleDesc constant = ofConstantBootstrap(SELF, "constant", CD_Object, CD_Object.arrayType());
        DirectMethodHandleDesc site = ofCallsiteBootstrap(SELF, "site", CD_CallSite);
        Map<String, Consumer<CodeBuilder>> uses = new LinkedHashMap<>();
        uses.put("class", code -> code.ldc(TARGET));
        uses.put("array", code -> code.ldc(TARGET.arrayType()));
        uses.put("field", code -> code.getstatic(TARGET, "f", CD_int));
        uses.put("method", code -> code.invokestatic(TARGET, "m", MTD_void));
        uses.put("method type", code -> code.ldc(MethodTypeDesc.of(TARGET)));
        uses.put("method handle", code -> code.ldc(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, TARGET, "m", MTD_void)));
        uses.put("dynamic constant", code -> code.ldc(DynamicConstantDesc.ofNamed(constant, "c", CD_Object)));
        uses.put("its type", code -> code.ldc(DynamicConstantDesc.ofNamed(constant, "c", TARGET)));
        uses.put("its argument", code -> code.ldc(DynamicConstantDesc.ofNamed(constant, "c", CD_Object, TARGET)));
        uses.put("call site", code -> code.invokedynamic(DynamicCallSiteDesc.of(site, "s", MTD_void)));
        uses.put("its method type", code -> code.invokedynamic(DynamicCallSiteDesc.of(site, "s", MethodTypeDesc.of(TARGET))));
        uses.put("polymorphic call", code -> code.aconst_null().invokevirtual(CD_MethodHandle, "invoke", MethodTypeDesc.of(TARGET)));
        for (var use : uses.entrySet()) {
            System.out.println(use.getKey());
            for (Throwable failure : List.of(new ClassNotFoundException("absent"), new NoSuchFieldError(), new OwnError(),
                    new LinkageError("outer", new IllegalStateException("inner", new Error())), new LinkageError("outer", new OwnError()),
                    new IllegalStateException("passing"), new AssertionError("passing"))) {
                Callable<String> user = user(use.getValue());
                SCRIPT.add(() -> failure);
                System.out.println("  first: " + user.call());
                System.out.println("  again: " + user.call());
            }
            race(use.getValue(), null, new NoSuchMethodError("quick"));
            race(use.getValue(), new NoSuchMethodError("slow"), null);
            race(use.getValue(), new NoSuchMethodError("slow"), new NoSuchFieldError("quick"));
        }

        for (Throwable failure : List.of(new ClassNotFoundException("absent"), new IllegalStateException("passing"), new InternalError("grave"))) {
            Class<?> member = new Loader().define(USER, type -> type.with(NestHostAttribute.of(TARGET)));
            SCRIPT.add(() -> failure);
            try {
                System.out.println("nest host: " + member.getNestHost());
            } catch (Throwable e) { System.out.println("nest host: " + describe(e)); }
        }
    }
}

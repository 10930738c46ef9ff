import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** Classes that javac would refuse, made at run time: each must fail as it does on {@code java}. */
public class LinkageErrors {
    static class Loader extends ClassLoader {
        final Map<String, byte[]> classes = new HashMap<>();

        Loader(ClassLoader parent) { super("test", parent); }

        Loader with(String name, Consumer<ClassBuilder> body) {
            classes.put(name, build(name, body));
            return this;
        }

        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            return classes.containsKey(name) ? define(name, classes.get(name)) : super.loadClass(name, resolve);
        }

        Object run(String name) throws Exception { return loadClass(name).getMethod("run").invoke(null); }
    }

    static final ClassDesc TARGET = ClassDesc.of("p.Target");
    static final ClassDesc SHARED = ClassDesc.of("p.Shared");

    static byte[] build(String name, Consumer<ClassBuilder> body) {
        return ClassFile.of().build(ClassDesc.of(name), builder -> body.accept(builder.withFlags(ACC_PUBLIC)));
    }

    static Consumer<ClassBuilder> running(Consumer<CodeBuilder> code) {
        return c -> c.withMethodBody("run", MTD_void, ACC_PUBLIC | ACC_STATIC, code.andThen(CodeBuilder::return_));
    }

    static Consumer<ClassBuilder> method(int flags) {
        return c -> c.withMethodBody("m", MTD_void, flags, CodeBuilder::return_);
    }

    static ClassBuilder constructible(ClassBuilder c) {
        return c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
    }

    static CodeBuilder newTarget(CodeBuilder code) { return code.new_(TARGET).dup().invokespecial(TARGET, INIT_NAME, MTD_void); }

    static void attempt(Callable<?> action) {
        try {
            action.call();
            System.out.println("fine");
        } catch (Throwable thrown) {
            Throwable e = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            String cause = e.getCause() == null ? "" : " <- " + e.getCause().getClass().getName();
            System.out.println(e.toString().replaceAll("@(0x)?[0-9a-f]+", "@") + cause);
        }
    }

    static void use(Consumer<ClassBuilder> target, Consumer<CodeBuilder> code) {
        attempt(() -> new Loader(null).with("p.Target", target).with("q.User", running(code)).run("q.User"));
    }

    static void derive(Consumer<ClassBuilder> target, Consumer<ClassBuilder> derived) {
        attempt(() -> new Loader(null).with("p.Target", target).with("q.Derived", derived).loadClass("q.Derived"));
    }

    public static void main(String[] args) throws Exception {
        Consumer<CodeBuilder> callStatic = code -> code.invokestatic(TARGET, "m", MTD_void);
        Consumer<CodeBuilder> readStatic = code -> code.getstatic(TARGET, "f", CD_int);
        for (int flags : new int[] {ACC_PUBLIC, ACC_PRIVATE, ACC_PROTECTED, 0}) {
            use(method(flags | ACC_STATIC), callStatic);
            use(c -> c.withField("f", CD_int, flags | ACC_STATIC), readStatic);
        }
        use(c -> {}, callStatic);
        use(c -> {}, readStatic);
        use(c -> c.withFlags(0), callStatic);
        use(method(ACC_PUBLIC), callStatic);
        use(c -> c.withField("f", CD_int, ACC_PUBLIC), readStatic);
        use(c -> c.withField("f", CD_int, ACC_PUBLIC | ACC_STATIC | ACC_FINAL), code -> code.iconst_0().putstatic(TARGET, "f", CD_int));
        use(c -> c.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT), callStatic);
        use(c -> {}, code -> code.aconst_null().invokeinterface(TARGET, "m", MTD_void));
        use(method(ACC_PUBLIC | ACC_STATIC), code -> code.aconst_null().invokevirtual(TARGET, "m", MTD_void));
        use(c -> c.withFlags(ACC_PUBLIC | ACC_ABSTRACT), code -> code.new_(TARGET));
        use(c -> constructible(c), code -> newTarget(code).invokeinterface(ClassDesc.of("java.lang.Runnable"), "run", MTD_void));
        use(c -> constructible(c), code -> newTarget(code).checkcast(CD_String));
        use(c -> c.withMethod("m", MTD_void, ACC_PUBLIC | ACC_STATIC | ACC_NATIVE, m -> {}), callStatic);
        use(c -> {}, code -> code.ldc(ClassDesc.of("no.Such")));
        use(c -> {}, code -> code.ldc(ClassDesc.of("jdk.internal.misc.VM")));
        use(c -> constructible(c).withInterfaceSymbols(ClassDesc.of("java.lang.Runnable")),
                code -> newTarget(code).invokeinterface(ClassDesc.of("java.lang.Runnable"), "run", MTD_void));

        derive(c -> c.withFlags(ACC_PUBLIC | ACC_FINAL), c -> c.withSuperclass(TARGET));
        derive(c -> c.withFlags(0), c -> c.withSuperclass(TARGET));
        derive(c -> c.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT), c -> c.withSuperclass(TARGET));
        derive(c -> {}, c -> c.withInterfaceSymbols(TARGET));
        derive(c -> c.withSuperclass(ClassDesc.of("q.Derived")), c -> c.withSuperclass(TARGET));
        derive(method(ACC_PUBLIC | ACC_FINAL), method(ACC_PUBLIC).andThen(c -> c.withSuperclass(TARGET)));
        derive(c -> {}, c -> c.withInterfaceSymbols(ClassDesc.of("java.lang.constant.ConstantDesc")));

        Consumer<ClassBuilder> sealed = c -> c.with(java.lang.classfile.attribute.PermittedSubclassesAttribute.ofSymbols(SHARED));
        derive(sealed, c -> c.withSuperclass(TARGET));
        derive(sealed, c -> c.withSuperclass(TARGET).withFlags(0));

        byte[] plain = build("p.Target", c -> {});
        attempt(() -> new Loader(null).define("p.Other", plain));
        attempt(() -> new Loader(null).define(null, build("java.lang.Intruder", c -> {})));
        attempt(() -> new Loader(null).define(null, build("p.Future", c -> c.withVersion(99, 0))));
        Loader twice = new Loader(null);
        twice.define(null, plain);
        attempt(() -> twice.define(null, plain));

        Loader failing = new Loader(null).with("p.Target", running(code -> {}).andThen(c ->
                c.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, code -> code.iconst_1().iconst_0().idiv().return_())));
        attempt(() -> failing.run("p.Target"));
        attempt(() -> failing.run("p.Target"));

        // Two loaders disagree about a class in a method's descriptor.
        MethodTypeDesc takesShared = MethodTypeDesc.of(CD_void, SHARED);
        Loader parent = new Loader(null).with("p.Shared", c -> {})
                .with("p.Target", c -> c.withMethodBody("m", takesShared, ACC_PUBLIC | ACC_STATIC, CodeBuilder::return_));
        Loader child = new Loader(parent).with("p.Shared", c -> {})
                .with("q.User", running(code -> code.aconst_null().invokestatic(TARGET, "m", takesShared)));
        parent.loadClass("p.Shared");
        attempt(() -> child.run("q.User"));
        attempt(() -> child.loadClass("p.Shared"));
        Loader late = new Loader(parent).with("p.Shared", c -> {}).with("q.User", running(code ->
                code.ldc(SHARED).aconst_null().invokestatic(TARGET, "m", takesShared)));
        attempt(() -> late.run("q.User"));

        MethodTypeDesc givesShared = MethodTypeDesc.of(SHARED);
        Consumer<ClassBuilder> giver = c -> c.withMethodBody("m", givesShared, ACC_PUBLIC, code -> code.aconst_null().areturn());
        Loader base = new Loader(null).with("p.Shared", c -> {})
                .with("p.Target", giver.andThen(c -> c.withField("f", SHARED.arrayType(), ACC_PUBLIC | ACC_STATIC)));
        Loader rival = new Loader(base).with("p.Shared", c -> {})
                .with("q.Derived", giver.andThen(c -> c.withSuperclass(TARGET)).andThen(running(code -> {})))
                .with("q.User", running(code -> code.getstatic(TARGET, "f", SHARED.arrayType())));
        base.loadClass("p.Shared");
        rival.loadClass("p.Shared");
        attempt(() -> rival.run("q.Derived"));
        attempt(() -> rival.run("q.User"));

        // A class that turns up later does not mend a reference that has failed.
        Loader forgetful = new Loader(null).with("q.User", running(code -> code.ldc(TARGET)));
        attempt(() -> forgetful.run("q.User"));
        forgetful.with("p.Target", c -> {});
        attempt(() -> forgetful.run("q.User"));
        MethodTypeDesc bootstrapType = MethodTypeDesc.of(CD_CallSite, CD_MethodHandles_Lookup, CD_String, CD_MethodType);
        Loader dynamic = new Loader(LinkageErrors.class.getClassLoader()).with("q.User", running(code -> code.invokedynamic(
                DynamicCallSiteDesc.of(MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC,
                        ClassDesc.of("LinkageErrors"), "refuse", bootstrapType), MTD_void))));
        attempt(() -> dynamic.run("q.User"));
        attempt(() -> dynamic.run("q.User"));

        attempt(() -> MethodHandles.publicLookup().findConstructor(LinkageErrors.class, MethodType.methodType(void.class)));

        byte[] peeker = build("Peeker", running(code -> code.invokestatic(ClassDesc.of("LinkageErrors"), "secret", MTD_void)));
        Class<?> nestmate = MethodHandles.lookup().defineHiddenClass(peeker, true, ClassOption.NESTMATE).lookupClass();
        attempt(() -> nestmate.getMethod("run").invoke(null));
        System.out.println(nestmate.getName().matches("Peeker/0x[0-9a-f]+") + " " + nestmate.getCanonicalName());
    }

    public static CallSite refuse(MethodHandles.Lookup lookup, String name, MethodType type) {
        System.out.println("bootstrap runs");
        throw new IllegalStateException("refused");
    }

    private static void secret() {}
}

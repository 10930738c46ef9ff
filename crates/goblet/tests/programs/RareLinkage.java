import java.lang.classfile.*;
import java.lang.classfile.attribute.NestHostAttribute;
import java.lang.constant.*;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.lang.invoke.*;
import java.lang.module.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** Rules of linking that random hierarchies do not reach: they take hot code, modules or members of the library. */
public class RareLinkage {
    static final MethodTypeDesc RUN = MethodTypeDesc.of(CD_Object, CD_Object), GIVES_INT = MethodTypeDesc.of(CD_int), GIVES_OBJECT = MethodTypeDesc.of(CD_Object);
    static final ClassDesc USER = ClassDesc.of("q.User"), BASE = ClassDesc.of("p.Base"), HIDDEN = ClassDesc.of("p.Hidden");
    static final int HOT = 1500;

    static class Loader extends ClassLoader {
        Loader() { super("test", null); }

        Class<?> define(ClassDesc name, Consumer<ClassBuilder> body) {
            byte[] bytes = build(name, body);
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] build(ClassDesc name, Consumer<ClassBuilder> body) { return ClassFile.of().build(name, body); }

    /** A public class with a constructor. */
    static Consumer<ClassBuilder> extending(ClassDesc parent) {
        return type -> type.withSuperclass(parent).withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
            code -> code.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
    }

    static Consumer<ClassBuilder> running(Consumer<CodeBuilder> code) {
        return type -> type.withMethodBody("run", RUN, ACC_PUBLIC | ACC_STATIC, code.andThen(CodeBuilder::areturn));
    }

    static Consumer<ClassBuilder> answering(int flags, int answer) {
        return type -> type.withMethodBody("m", GIVES_INT, flags, code -> code.loadConstant(answer).ireturn());
    }

    static Consumer<ClassBuilder> version(int major) { return type -> type.withVersion(major, 0); }

    static void box(CodeBuilder code) { code.invokestatic(CD_Integer, "valueOf", MethodTypeDesc.of(CD_Integer, CD_int)); }

    static Object run(Class<?> type, Object argument) throws Exception { return type.getMethod("run", Object.class).invoke(null, argument); }

    /** Runs the class until it is compiled, and gives the last result. */
    static Object heat(Class<?> type, Object argument) throws Exception {
        Method method = type.getMethod("run", Object.class);
        for (int i = 0; i < HOT; i++) method.invoke(null, argument);
        return method.invoke(null, argument);
    }

    static void show(String what, Callable<?> action) {
        String outcome;
        try {
            Object result = action.call();
            outcome = result + (result instanceof MethodHandle handle && handle.isVarargsCollector() ? " varargs" : "");
        } catch (Throwable thrown) {
            Throwable e = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            outcome = (e instanceof VerifyError ? "VerifyError" : e.toString()) + (e.getCause() == null ? "" : " <- " + e.getCause().getClass().getName());
        }
        System.out.println(what + ": " + outcome.replaceAll("[@/](0x)?[0-9a-f]{5,}", "@"));
    }

    static void finalFields() throws Exception {
        for (int major : new int[] {52, 53}) {
            for (boolean isStatic : new boolean[] {true, false}) {
                // Fields of a hidden class in a constant are constants themselves, unless the class stores to them.
                ClassDesc self = ClassDesc.of("Counter");
                Consumer<CodeBuilder> add = isStatic ? code -> code.getstatic(self, "f", CD_int).iconst_1().iadd().putstatic(self, "f", CD_int)
                    : code -> code.dup().getfield(self, "f", CD_int).iconst_1().iadd().putfield(self, "f", CD_int);
                Class<?> counter = MethodHandles.lookup().defineHiddenClass(build(self, version(major).andThen(type -> type
                    .withField("f", CD_int, ACC_FINAL | (isStatic ? ACC_STATIC : 0))
                    .withMethodBody(INIT_NAME, MTD_void, 0, code -> (isStatic ? (Consumer<CodeBuilder>) it -> { } : add)
                        .andThen(CodeBuilder::return_).accept(code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).aload(0)))
                    .withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, code -> {
                        if (isStatic) add.accept(code);
                        code.new_(self).dup().invokespecial(self, INIT_NAME, MTD_void).putstatic(self, "kept", CD_Object).return_();
                    }).withField("kept", CD_Object, ACC_STATIC | ACC_FINAL))
                    .andThen(running(code -> {
                        add.accept(code.getstatic(self, "kept", CD_Object).checkcast(self));
                        box(isStatic ? code.getstatic(self, "f", CD_int) : code.getstatic(self, "kept", CD_Object).checkcast(self).getfield(self, "f", CD_int));
                    }))), true).lookupClass();
                show("counts in a final field of version " + major, () -> heat(counter, null));
            }
        }
    }

    static void receivers() throws Exception {
        ClassDesc list = ClassDesc.of("java.util.List");
        Map<String, Consumer<CodeBuilder>> calls = new LinkedHashMap<>();
        calls.put("an inherited method", code -> code.invokeinterface(list, "stream", MethodTypeDesc.of(ClassDesc.of("java.util.stream.Stream"))));
        calls.put("a final method of Object", code -> code.invokeinterface(list, "getClass", MethodTypeDesc.of(CD_Class)));
        calls.put("a virtual method of Object", code -> code.invokeinterface(list, "toString", MethodTypeDesc.of(CD_String)));
        calls.put("a protected method of Object", code -> code.invokeinterface(list, "clone", GIVES_OBJECT));
        calls.forEach((what, call) -> {
            Class<?> user = new Loader().define(USER, running(code -> call.andThen(CodeBuilder::aconst_null).accept(code.aload(0))));
            show(what + " on a set", () -> run(user, new HashSet<>()));
            show(what + " on a list", () -> heat(user, new ArrayList<>()));
            // `java` tests the receiver of a virtual method of Object only while it links the call.
            if (!what.contains("Object")) show(what + " on a set again", () -> run(user, new HashSet<>()));
        });

        Loader loader = new Loader();
        ClassDesc face = ClassDesc.of("p.Face"), wider = ClassDesc.of("p.Wider");
        Consumer<ClassBuilder> isInterface = type -> type.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT);
        Class<?> copier = loader.define(face, isInterface.andThen(type -> type.withMethodBody("clone", GIVES_OBJECT, ACC_PUBLIC, code -> code.ldc("default").areturn()))
            .andThen(running(code -> code.aload(0).invokeinterface(face, "clone", GIVES_OBJECT))));
        Class<?> special = loader.define(wider, isInterface.andThen(type -> type.withInterfaceSymbols(face))
            .andThen(running(code -> code.aload(0).invokespecial(wider, "clone", GIVES_OBJECT, true))));
        Object both = loader.define(BASE, extending(CD_Object).andThen(type -> type.withInterfaceSymbols(wider))).getConstructor().newInstance();
        show("a default clone", () -> run(copier, both));
        show("a default clone, specially", () -> heat(special, both));
        show("a default clone of a string", () -> run(special, ""));
    }

    /** A final method that is package-private does not stop another package from overriding what it overrides. */
    static void narrowedOverride() throws Exception {
        Loader loader = new Loader();
        ClassDesc middle = ClassDesc.of("p.Middle");
        loader.define(BASE, extending(CD_Object).andThen(answering(ACC_PUBLIC, 1)));
        Object narrow = loader.define(middle, extending(BASE).andThen(answering(ACC_FINAL, 2))).getConstructor().newInstance();
        Class<?> user = loader.define(USER, extending(middle).andThen(answering(ACC_PUBLIC, 3))
            .andThen(running(code -> box(code.aload(0).checkcast(middle).invokevirtual(BASE, "m", GIVES_INT)))));
        // Not hot, since HotSpot's own compiler binds this call to the final method.
        show("the narrow method", () -> run(user, narrow));
        show("the one past it", () -> run(user, user.getConstructor().newInstance()));
    }

    /** Compiling a method must not resolve what it has not run, where a failure would be remembered. */
    static void lateExport() throws Exception {
        ModuleDescriptor descriptor = ModuleDescriptor.newModule("closed").packages(Set.of("p")).build();
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.of(reference).filter(it -> name.equals("closed")); }
            public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        Loader loader = new Loader();
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("closed"));
        ModuleLayer.Controller controller = ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
        Class<?> closed = loader.define(BASE, type -> { });
        Class<?> user = loader.define(USER, running(code -> code.aload(0).ifThen(Opcode.IFNONNULL, then -> then.ldc(BASE).areturn()).aconst_null()));
        heat(user, null);
        controller.addExports(closed.getModule(), "p", user.getModule());
        show("a class that was exported late", () -> run(user, ""));
    }

    static void use(String what, int major, Consumer<CodeBuilder> code) {
        Loader loader = new Loader();
        loader.define(HIDDEN, type -> type.withFlags(0));
        loader.define(BASE, extending(CD_Object).andThen(answering(ACC_PROTECTED, 1)).andThen(type -> type.withFlags(ACC_PUBLIC | ACC_ABSTRACT)
            .withField("guarded", CD_int, ACC_PROTECTED).withField("fixed", CD_int, ACC_PUBLIC | ACC_FINAL).withField("hidden", HIDDEN, ACC_PUBLIC)
            .withField("shared", CD_int, ACC_PROTECTED | ACC_STATIC)
            .withMethodBody("s", GIVES_INT, ACC_PROTECTED | ACC_STATIC, body -> body.iconst_0().ireturn())
            .withMethodBody(INIT_NAME, MethodTypeDesc.of(CD_void, CD_int), ACC_PROTECTED, body -> body.aconst_null().athrow())
            .withMethodBody("many", MethodTypeDesc.of(CD_void, CD_int.arrayType()), ACC_PROTECTED | ACC_VARARGS, CodeBuilder::return_)
            .withMethodBody("one", MethodTypeDesc.of(CD_void, CD_int), ACC_PUBLIC | ACC_VARARGS, CodeBuilder::return_)));
        show(what, () -> run(loader.define(USER, version(major).andThen(extending(BASE)).andThen(running(code))), null));
    }

    static void constant(Kind kind, ClassDesc owner, String name, String descriptor) {
        use(kind + " " + owner.displayName() + "." + name, 69, code -> code.ldc(MethodHandleDesc.of(kind, owner, name, descriptor)));
    }

    static void constants() {
        for (Kind kind : List.of(Kind.GETTER, Kind.SETTER, Kind.STATIC_GETTER, Kind.STATIC_SETTER)) {
            for (String name : List.of("guarded", "fixed", "shared", "m")) constant(kind, BASE, name, "I");
        }
        constant(Kind.GETTER, BASE, "hidden", "Lp/Hidden;");
        for (Kind kind : List.of(Kind.VIRTUAL, Kind.SPECIAL, Kind.STATIC)) {
            constant(kind, BASE, "m", "()I");
            constant(kind, BASE, "s", "()I");
            constant(kind, BASE, "many", "([I)V");
            constant(kind, BASE, "one", "(I)V");
            constant(kind, BASE, "m", "(Lno/Such;)I");
            constant(kind, CD_Object, "clone", "()Ljava/lang/Object;");
            constant(kind, CD_int.arrayType(), "clone", "()Ljava/lang/Object;");
            constant(kind, CD_String, "length", "()I");
        }
        for (String descriptor : List.of("()V", "(I)V", "(J)V")) {
            for (ClassDesc owner : List.of(BASE, USER)) constant(Kind.CONSTRUCTOR, owner, INIT_NAME, descriptor);
        }
        constant(Kind.VIRTUAL, CD_MethodHandle, "invokeExact", "(I)J");
        constant(Kind.VIRTUAL, CD_VarHandle, "get", "(I)J");
        constant(Kind.INTERFACE_VIRTUAL, CD_List, "hashCode", "()I");
        constant(Kind.INTERFACE_VIRTUAL, CD_List, "getClass", "()Ljava/lang/Class;");
        constant(Kind.INTERFACE_STATIC, CD_List, "of", "([Ljava/lang/Object;)Ljava/util/List;");
        constant(Kind.STATIC, CD_MethodHandles, "lookup", "()Ljava/lang/invoke/MethodHandles$Lookup;");
        use("a dynamic constant of a hidden type", 69, code -> code.ldc(DynamicConstantDesc.ofNamed(BSM_NULL_CONSTANT, "c", HIDDEN)));
        use("a method type with a hidden type", 69, code -> code.ldc(MethodTypeDesc.of(HIDDEN.arrayType())));
        use("an array of a hidden type", 69, code -> code.iconst_m1().multianewarray(HIDDEN.arrayType(2), 1));
        use("a cast of null to a hidden type", 69, code -> code.aconst_null().checkcast(HIDDEN));
        use("an inherited constructor", 69, code -> code.new_(USER).dup().iconst_0().invokespecial(USER, INIT_NAME, MethodTypeDesc.of(CD_void, CD_int)));
        for (int major : new int[] {48, 69}) {
            use("a protected method of another instance", major, code -> box(code.aload(0).checkcast(BASE).invokevirtual(BASE, "m", GIVES_INT)));
            use("a static one", major, code -> box(code.aload(0).checkcast(BASE).invokevirtual(BASE, "s", GIVES_INT)));
            use("a protected field of another instance", major, code -> box(code.aload(0).checkcast(BASE).getfield(BASE, "guarded", CD_int)));
            use("a static one", major, code -> box(code.aload(0).checkcast(BASE).getfield(BASE, "shared", CD_int)));
        }
    }

    static void falseNests() throws Exception {
        Loader loader = new Loader();
        loader.define(BASE, answering(ACC_PRIVATE | ACC_STATIC, 1).andThen(type -> type.with(NestHostAttribute.of(CD_int.arrayType()))));
        show("two false claims to a nest", () -> run(loader.define(USER, running(code -> box(code.invokestatic(BASE, "m", GIVES_INT)))
            .andThen(type -> type.with(NestHostAttribute.of(ClassDesc.of("no.Such"))))), null));
    }

    record Box<T>(T content) { }

    public static void main(String[] args) throws Exception {
        finalFields();
        receivers();
        narrowedOverride();
        lateExport();
        constants();
        falseNests();
        show("a component's signature is interned", () -> Box.class.getRecordComponents()[0].getGenericSignature() == "TT;");
        int[][][][][][] deep = new int[1][1][1][1][1][];
        show("a deep null", () -> deep[0][0][0][0][new int[] {0}[0]][0]);
    }
}

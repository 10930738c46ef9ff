package goblet.nativeimage.lower;

import static java.lang.constant.ConstantDescs.CD_Throwable;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;

import goblet.nativeimage.BuildError;
import goblet.nativeimage.c.Symbols;
import goblet.nativeimage.substitute.Classes;
import goblet.nativeimage.substitute.Ref;
import goblet.nativeimage.substitute.Report;
import java.lang.annotation.Annotation;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.graalvm.nativeimage.Isolate;
import org.graalvm.nativeimage.IsolateThread;
import org.graalvm.nativeimage.c.function.CEntryPoint;

/** A method that C can call. {@code image-format/src/entry_points.rs} reads what {@link #report} prints. */
record EntryPoint(Method method) {
    /** The suffix of the method that Java's calls of an entry point lead to. */
    static final String CALL = "$call";

    CEntryPoint annotation() {
        return method.getAnnotation(CEntryPoint.class);
    }

    Ref ref() {
        String descriptor = Values.typeOf(method).descriptorString();
        return new Ref(Values.describe(method.getDeclaringClass()), method.getName(), descriptor);
    }

    BuildError failure(String cause) {
        return Values.failure(method, cause);
    }

    /** Empty unless a library exports it. */
    String symbol() {
        if (annotation().publishAs() == CEntryPoint.Publish.NotPublished
                || !Values.instantiate(annotation().include()).getAsBoolean()) {
            return "";
        }
        String made = (method.getDeclaringClass().getSimpleName() + "_" + bridgeName()).replaceAll("\\W", "_");
        String name = annotation().name().isEmpty() ? made : annotation().name();
        if (!name.matches("[A-Za-z_][\\w$]*")) {
            throw failure("`" + name + "` is not a name in C");
        }
        return name;
    }

    private String bridgeName() {
        return Symbols.bridgeName(method.getName(), method.getParameterTypes());
    }

    /** C passes a truth value as an {@code int}. */
    private MethodTypeDesc bridgeType() {
        MethodTypeDesc type = Values.inC(method);
        var parameters = type.parameterList().stream().map(it -> it.equals(CD_boolean) ? CD_int : it).toList();
        return MethodTypeDesc.of(type.returnType(), parameters);
    }

    /** The position of the one parameter that has the annotation, or else the type. It is -1 if there is none. */
    private int find(Class<? extends Annotation> mark, Class<?> type) {
        Parameter[] parameters = method.getParameters();
        int[] found = IntStream.range(0, parameters.length)
                .filter(at -> mark == null ? parameters[at].getType() == type
                        : parameters[at].isAnnotationPresent(mark))
                .toArray();
        if (found.length > 1) {
            throw failure("it has several parameters of type `" + type.getSimpleName() + "`; mark the one to run in "
                    + "with `@CEntryPoint." + type.getSimpleName() + "Context`");
        } else if (found.length == 1 && !bridgeType().parameterType(found[0]).equals(CD_long)) {
            throw failure("the parameter that names its isolate is neither a word nor a `long`");
        }
        return found.length == 0 ? -1 : found[0];
    }

    /** What a call does, and the parameter that says where. */
    private String action() {
        var builtin = annotation().builtin();
        if (builtin == CEntryPoint.Builtin.CREATE_ISOLATE) {
            return builtin + "\t" + (method.getReturnType() == Isolate.class ? 1 : 0);
        }
        int thread = find(CEntryPoint.IsolateThreadContext.class, IsolateThread.class);
        int isolate = find(CEntryPoint.IsolateContext.class, Isolate.class);
        if (thread < 0 && isolate < 0) {
            thread = find(null, IsolateThread.class);
            isolate = thread < 0 ? find(null, Isolate.class) : -1;
        }
        if (builtin == CEntryPoint.Builtin.NO_BUILTIN && Math.max(thread, isolate) >= 0) {
            return thread >= 0 ? "THREAD\t" + thread : "ISOLATE\t" + isolate;
        }
        boolean takesIsolate = builtin == CEntryPoint.Builtin.ATTACH_THREAD
                || builtin == CEntryPoint.Builtin.GET_CURRENT_THREAD;
        if ((takesIsolate ? isolate : thread) < 0) {
            throw failure("it needs a parameter of type `" + (takesIsolate ? "Isolate" : "IsolateThread") + "`");
        }
        return builtin + "\t" + (takesIsolate ? isolate : thread);
    }

    void report() {
        String holder = Classes.internalName(ref().owner());
        Report.entryPoint(String.join("\t", symbol(), holder, bridgeName(), bridgeType().descriptorString(), action()));
    }

    void plan(Function<ClassDesc, Edits> edits, Calls calls) {
        boolean isBuiltIn = annotation().builtin() != CEntryPoint.Builtin.NO_BUILTIN;
        if (!Modifier.isStatic(method.getModifiers())) {
            throw failure("a `@CEntryPoint` must be static");
        } else if (isBuiltIn != Modifier.isNative(method.getModifiers())) {
            throw failure("a `@CEntryPoint` is native if it is a built-in, and only then");
        }
        Edits own = edits.apply(ref().owner());
        own.addMethod(method.getName() + CALL, Values.typeOf(method), code -> calls.callEntryPoint(code, method));
        if (isBuiltIn) {
            return;
        } else if (annotation().exceptionHandler() == CEntryPoint.FatalExceptionHandler.class) {
            own.addMethod(bridgeName(), bridgeType(), this::callMethod);
            return;
        }
        Method handler = handler();
        ClassDesc holder = Values.describe(handler.getDeclaringClass());
        var type = MethodTypeDesc.of(Values.inC(handler.getReturnType(), handler), CD_Throwable);
        edits.apply(holder).isPublic = true;
        edits.apply(holder).addMethod(handler.getName() + CALL, type, code -> invoke(code.aload(0), handler));
        own.addMethod(bridgeName(), bridgeType(), code -> {
            Label start = code.newBoundLabel();
            callMethod(code);
            Label end = code.newBoundLabel();
            code.exceptionCatch(start, end, end, CD_Throwable);
            code.invokestatic(holder, handler.getName() + CALL, type, handler.getDeclaringClass().isInterface());
            TypeKind result = TypeKind.from(bridgeType().returnType());
            if (result != TypeKind.VOID) {
                Values.convert(code, TypeKind.from(type.returnType()), result);
            }
            code.return_(result);
        });
    }

    private Method handler() {
        Class<?> holder = annotation().exceptionHandler();
        List<Method> methods = Values.methodsOf(holder).stream().filter(it -> !it.isSynthetic()).toList();
        Method handler = methods.size() == 1 ? methods.getFirst() : null;
        if (handler == null || !Modifier.isStatic(handler.getModifiers()) || handler.getParameterCount() != 1
                || !handler.getParameterTypes()[0].isAssignableFrom(Throwable.class)) {
            throw failure("`" + holder.getName() + "` must have one method, which is static and takes a `Throwable`");
        } else if (handler.getReturnType() == void.class && method.getReturnType() != void.class) {
            throw failure("the method of `" + holder.getName() + "` returns no result for it");
        }
        return handler;
    }

    private void callMethod(CodeBuilder code) {
        for (int index = 0; index < method.getParameterCount(); index++) {
            Class<?> type = method.getParameterTypes()[index];
            TypeKind kind = TypeKind.from(bridgeType().parameterType(index));
            code.loadLocal(kind, code.parameterSlot(index));
            Values.convert(code, kind, TypeKind.from(Values.inC(type, method)));
            Values.fromC(code, type);
        }
        invoke(code, method);
    }

    /** Calls a static method with the arguments on the stack, and returns its result to C. */
    private static void invoke(CodeBuilder code, Method callee) {
        Class<?> holder = callee.getDeclaringClass();
        code.invokestatic(Values.describe(holder), callee.getName(), Values.typeOf(callee), holder.isInterface());
        Values.toC(code, callee.getReturnType());
        code.return_(TypeKind.from(Values.inC(callee.getReturnType(), callee)));
    }
}

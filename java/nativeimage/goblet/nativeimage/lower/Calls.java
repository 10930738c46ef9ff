package goblet.nativeimage.lower;

import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;

import goblet.nativeimage.c.Symbols;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.graalvm.nativeimage.c.function.CFunction;
import org.graalvm.nativeimage.c.function.InvokeCFunctionPointer;
import org.graalvm.word.WordBase;

/** Calls of C, through the methods that this adds to {@link Natives}. */
final class Calls {
    /** A variadic function is told that any of the vector registers may hold an argument. */
    private static final int VECTOR_REGISTERS = 8;

    private final Edits natives;
    private final Map<String, String> finders = new HashMap<>();

    Calls(Edits natives) {
        this.natives = natives;
    }

    void callFunction(CodeBuilder code, Method method) {
        CFunction function = method.getAnnotation(CFunction.class);
        if (!Modifier.isStatic(method.getModifiers())) {
            throw Values.failure(method, "a `@CFunction` must be static");
        }
        find(code, "function", function.value().isEmpty() ? method.getName() : function.value());
        call(code, method, function.transition());
    }

    void callPointer(CodeBuilder code, Method method) {
        Values.toC(code.aload(0), WordBase.class);
        call(code, method, method.getAnnotation(InvokeCFunctionPointer.class).transition());
    }

    /** Java calls an entry point as C does, so that it runs in the isolate that it is given. */
    void callEntryPoint(CodeBuilder code, Method method) {
        Class<?> holder = method.getDeclaringClass();
        find(code, "entryPoint", Symbols.entryName(holder, method.getName(), method.getParameterTypes()));
        call(code, method, CFunction.Transition.TO_NATIVE);
    }

    /** Pushes the address that a method of {@link Symbols} gives for {@code symbol}, and that a field then keeps. */
    private void find(CodeBuilder code, String search, String symbol) {
        String name = finders.computeIfAbsent(symbol, _ -> "address" + finders.size());
        natives.add(name, builder -> builder.withField(name, CD_long, ACC_PRIVATE | ACC_STATIC));
        natives.addMethod(name, MethodTypeDesc.of(CD_long), finder -> {
            finder.getstatic(Values.NATIVES, name, CD_long).lconst_0().lcmp().ifThen(Opcode.IFEQ, first -> first
                    .ldc(symbol)
                    .invokestatic(Values.describe(Symbols.class), search, MethodTypeDesc.of(CD_long, CD_String))
                    .putstatic(Values.NATIVES, name, CD_long));
            finder.getstatic(Values.NATIVES, name, CD_long).lreturn();
        });
        code.invokestatic(Values.NATIVES, name, MethodTypeDesc.of(CD_long));
    }

    /** Calls the function on the stack with the method's parameters, and returns its result. */
    private void call(CodeBuilder code, Method method, CFunction.Transition transition) {
        String name = transition == CFunction.Transition.TO_NATIVE ? "call" : "critical";
        MethodTypeDesc type = Values.inC(method).insertParameterTypes(0, CD_long, CD_int);
        natives.add(name + type, builder -> builder.withMethod(name, type, Edits.ADDED | ACC_NATIVE, _ -> {}));
        code.loadConstant(VECTOR_REGISTERS);
        for (int index = 0; index < method.getParameterCount(); index++) {
            Values.load(code, method, index);
            Values.toC(code, method.getParameterTypes()[index]);
        }
        Values.fromC(code.invokestatic(Values.NATIVES, name, type), method.getReturnType());
        code.return_(TypeKind.from(method.getReturnType()));
    }

    /** Tells the program which libraries it has named, and the sizes of its types. */
    void describe(List<String> libraries, Map<String, Integer> sizes) {
        String list = String.join("/", libraries);
        natives.replace("libraries", MethodTypeDesc.of(CD_String), code -> code.ldc(list).areturn());
        natives.replace("sizeOf", MethodTypeDesc.of(CD_int, CD_String), code -> {
            sizes.forEach((type, size) -> code.ldc(type).aload(0)
                    .invokevirtual(CD_String, "equals", MethodTypeDesc.of(CD_boolean, CD_Object))
                    .ifThen(found -> found.loadConstant(size.intValue()).ireturn()));
            Values.fail(code, "the type is no pointer to something of a known size");
        });
    }
}

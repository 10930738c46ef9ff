// stress: few-registers

import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;

/** Code that javac never emits, and code that fails to link. */
public class RareBytecodes {
    static final int OLD = ClassFile.JAVA_5_VERSION;
    static final int NEW = ClassFile.JAVA_21_VERSION;
    static final MethodTypeDesc INT_TO_INT = MethodTypeDesc.of(CD_int, CD_int);

    /** Makes the body of a method from int to int, and calls it with 0 and with 5. */
    static void run(String name, int version, Consumer<CodeBuilder> body) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), type -> type.withVersion(version, 0)
                .withField("flag", CD_boolean, ClassFile.ACC_STATIC)
                .withMethodBody("run", INT_TO_INT, ClassFile.ACC_STATIC, body));
        var method = MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("run", int.class);
        for (int argument : new int[] {0, 5}) {
            try {
                System.out.println(name + " " + method.invoke(null, argument));
            } catch (InvocationTargetException e) {
                System.out.println(name + " " + e.getCause().getClass().getName());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        run("Shuffles", NEW, code -> code.nop().iload(0).iconst_3().swap().isub().iconst_2().iconst_4().dup2_x1().imul().isub()
                .dup_x2().ishl().i2l().lconst_1().dup2_x2().lsub().lmul().l2i().ixor().iadd().ireturn());
        run("WideLocals", NEW, code -> code.iload(0).istore(300).iinc(300, -1000).dconst_1().dstore(400).ldc("s").astore(500)
                .dload(400).d2i().iload(300).iadd().aload(500).invokevirtual(CD_String, "length", MethodTypeDesc.of(CD_int)).iadd().ireturn());
        run("FarJump", NEW, code -> {
            Label far = code.newLabel();
            code.iload(0).ifeq(far);
            for (int i = 0; i < 11_000; i++) code.iinc(0, 1);
            code.labelBinding(far).iload(0).ireturn();
        });
        run("Subroutine", OLD, code -> {
            Label twice = code.newLabel();
            code.with(JsrInstruction.of(twice)).iinc(0, 1).with(JsrInstruction.of(twice)).iload(0).ireturn();
            code.labelBinding(twice).astore(1).iload(0).iconst_2().imul().istore(0).with(RetInstruction.of(1));
        });
        run("Irreducible", NEW, code -> {
            Label a = code.newLabel(), b = code.newLabel();
            code.iload(0).ifeq(b).labelBinding(a).iload(0).iconst_3().imul().istore(0);
            code.labelBinding(b).iinc(0, 1).iload(0).sipush(1000).if_icmplt(a).iload(0).ireturn();
        });
        run("BooleanField", NEW, code -> code.iload(0).iconst_2().iadd().putstatic(ClassDesc.of("BooleanField"), "flag", CD_boolean)
                .getstatic(ClassDesc.of("BooleanField"), "flag", CD_boolean).ireturn());
        run("Constants", NEW, code -> {
            var negate = MethodHandleDesc.ofMethod(Kind.STATIC, ClassDesc.of("java.lang.Math"), "negateExact", INT_TO_INT);
            code.ldc(INT_TO_INT).pop().ldc(negate).iload(0).invokevirtual(CD_MethodHandle, "invokeExact", INT_TO_INT)
                    .ldc(DynamicConstantDesc.ofNamed(BSM_INVOKE, "constant", CD_int, negate, 100)).iadd().ireturn();
        });
        run("UnheldMonitor", NEW, code -> code.ldc("lock").monitorexit().iload(0).ireturn());
        run("KeptMonitor", NEW, code -> code.ldc("lock").monitorenter().iload(0).ireturn());
        run("KeptMonitorAndThrow", NEW, code -> code.ldc("lock").monitorenter().aconst_null().athrow());
        run("CrossedMonitors", NEW, code -> code.ldc("lock").monitorenter().ldc("other").monitorenter()
                .ldc("lock").monitorexit().ldc("other").monitorexit().iload(0).ireturn());
        synchronized ("lock".intern()) {
            run("CallersMonitor", NEW, code -> code.ldc("lock").monitorexit().iload(0).ireturn());
            run("SwappedMonitor", NEW, code -> code.ldc("other").monitorenter().ldc("lock").monitorexit().iload(0).ireturn());
            System.out.println("still held: " + Thread.holdsLock("lock"));
        }
        System.out.println("held: " + Thread.holdsLock("lock") + " " + Thread.holdsLock("other"));

        // Linking is lazy: only the path that reaches the bad reference fails.
        Consumer<CodeBuilder> missingClass = code -> code.new_(ClassDesc.of("Missing")).pop();
        Consumer<CodeBuilder> missingField = code -> code.getstatic(CD_String, "missing", CD_int).pop();
        Consumer<CodeBuilder> missingMethod = code -> code.invokestatic(CD_String, "missing", MTD_void);
        Consumer<CodeBuilder> notStatic = code -> code.invokestatic(CD_Object, "notify", MTD_void);
        Consumer<CodeBuilder> notVisible = code -> code.ldc("s").getfield(CD_String, "hash", CD_int).pop();
        Consumer<CodeBuilder> notConcrete = code -> code.new_(CD_Number).pop();
        Consumer<CodeBuilder> notImplemented = code -> code.ldc("s").invokeinterface(ClassDesc.of("java.lang.Runnable"), "run", MTD_void);
        int number = 0;
        for (var fault : java.util.List.of(missingClass, missingField, missingMethod, notStatic, notVisible, notConcrete, notImplemented)) {
            run("Unlinkable" + number++, NEW, code -> code.iload(0).ifThen(fault::accept).iload(0).ireturn());
        }
    }
}

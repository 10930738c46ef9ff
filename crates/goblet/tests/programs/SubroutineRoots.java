import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;

/** A subroutine collects garbage while one local is a number for its first caller and a reference for its second. */
public class SubroutineRoots {
    public static void main(String[] args) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Old"), type -> type.withVersion(49, 0)
                .withMethodBody("run", MethodTypeDesc.of(CD_String, CD_int), ClassFile.ACC_STATIC, code -> {
                    var subroutine = code.newLabel();
                    code.iload(0).istore(1).with(JsrInstruction.of(subroutine));
                    code.iload(1).invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, CD_int)).astore(1);
                    code.with(JsrInstruction.of(subroutine)).aload(1).areturn();
                    code.labelBinding(subroutine).astore(2);
                    code.invokestatic(ClassDesc.of("SubroutineRoots"), "churn", MTD_void).with(RetInstruction.of(2));
                }));
        var run = MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("run", int.class);
        for (int number : new int[] {5, 123_456, -1}) {
            System.out.println(run.invoke(null, number));
        }
    }

    static int[] garbage;

    static void churn() {
        System.gc();
        for (int i = 0; i < 10_000; i++) {
            garbage = new int[] {-1, -1, -1, -1};
        }
    }
}

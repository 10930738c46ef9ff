package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_boolean;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.util.function.Consumer;

/** As under GraalVM, the build runs the original code, and only the executable sees a change. So code has both. */
final class Switch {
    /**
     * The JDK runs before any class of the class path can, so it gets a flag of its own, which the builder sets
     * ({@code hosted/jdk_changes.rs}). Its package is one that the boot loader knows from the start, and that
     * every module can use.
     */
    static final ClassDesc IN_JDK = ClassDesc.of("java.lang.GobletSubstitutions");

    private static final String JDK_FLAG = "APPLY";
    private static final ClassDesc PHASE = ClassDesc.of("goblet.nativeimage.Phase");

    private Switch() {}

    static byte[] classForJdk() {
        return ClassFile.of().build(IN_JDK, type -> type.withFlags(ACC_PUBLIC | ACC_FINAL)
                .withField(JDK_FLAG, CD_boolean, ACC_PUBLIC | ACC_STATIC | ACC_FINAL));
    }

    /** For code in {@code home}. Both branches go on after it. */
    static void between(CodeBuilder code, ClassDesc home, Consumer<CodeBuilder> building,
            Consumer<CodeBuilder> running) {
        Label end = code.newLabel();
        betweenBodies(code, home, building.andThen(it -> it.goto_(end)), running);
        code.labelBinding(end);
    }

    /** The same for two whole bodies, neither of which falls through. */
    static void betweenBodies(CodeBuilder code, ClassDesc home, Consumer<CodeBuilder> building,
            Consumer<CodeBuilder> running) {
        Label inExecutable = code.newLabel();
        building.accept(Jdk.has(home)
                ? code.getstatic(IN_JDK, JDK_FLAG, CD_boolean).ifne(inExecutable)
                : code.getstatic(PHASE, "BUILDING", CD_boolean).ifeq(inExecutable));
        running.accept(code.labelBinding(inExecutable));
    }
}

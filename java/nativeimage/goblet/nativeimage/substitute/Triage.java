package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;

import com.oracle.svm.core.annotate.InjectAccessors;
import goblet.nativeimage.BuildError;
import goblet.nativeimage.substitute.Substitution.Part;
import goblet.nativeimage.substitute.Substitution.Role;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.reflect.AccessFlag;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides which changes are made. One that the program itself asks of the JDK is made or fails the build. A library
 * also runs on {@code java}, so its change can be passed over where it only suits GraalVM's runtime.
 */
final class Triage {
    private static final List<String> GRAALVM_PACKAGES =
            List.of("com/oracle/svm/", "org/graalvm/nativeimage/", "org/graalvm/word/");

    /** GraalVM replaces most of this code, and a substitution counts on that. goblet runs it all. */
    private static final Set<String> LINKING_PACKAGES = Set.of("java.lang.invoke", "java.lang.module",
            "jdk.internal.jimage", "jdk.internal.loader", "jdk.internal.module", "jdk.internal.reflect");
    private static final List<Class<?>> LINKING_CLASSES =
            List.of(Class.class, ClassLoader.class, Module.class, ModuleLayer.class);

    private final Classes classes;
    private final String main;

    /** {@code main} is the internal name of the main class. */
    Triage(Classes classes, String main) {
        this.classes = classes;
        this.main = main;
    }

    /** Whether to make the change that {@code part} asks for. If not, this has said why. */
    boolean admits(Substitution substitution, Part part, Ref original) {
        MethodModel code = part.role() == Role.SUBSTITUTE ? classes.method(part.ref()) : null;
        boolean inJdk = Jdk.has(original.owner());
        boolean isOwn = classes.isOwn(Substitution.describe(substitution.source()), main);
        String obstacle = code == null ? null : missingApi(code, isOwn && !inJdk);
        if (obstacle == null && inJdk) {
            obstacle = obstacleInJdk(substitution, part, original);
        }
        if (obstacle == null && inJdk && !isOwn && (part.role() == Role.DELETE || code != null && isStub(code))) {
            obstacle = "the change only takes it away";
        }
        if (obstacle == null) {
            return true;
        }
        String source = "`" + substitution.source().getName() + "`";
        if (isOwn && inJdk) {
            throw new BuildError("cannot apply the substitution " + source,
                    "goblet cannot change `" + original + "`, since " + obstacle,
                    "substitute the code that uses it instead, or take the substitution out");
        }
        String message = source + " leaves `" + original + "` as it is, since " + obstacle;
        if (isOwn) {
            Report.warn(message);
        } else {
            Report.passOver(message);
        }
        return false;
    }

    private String obstacleInJdk(Substitution substitution, Part part, Ref original) {
        Class<?> holder = substitution.target();
        int flags = classes.flags(original).flagsMask();
        if (LINKING_PACKAGES.contains(original.owner().packageName())
                || LINKING_CLASSES.stream().anyMatch(type -> type.isAssignableFrom(holder))) {
            return "it is a part of class loading and linking";
        } else if (original.isMethod() && (flags & ACC_NATIVE) != 0) {
            return "it is a native method of the JDK";
        } else if (part.element().isAnnotationPresent(InjectAccessors.class)
                && (flags & (ACC_PUBLIC | ACC_PROTECTED)) != 0) {
            return "accessors can only stand for a field of the JDK that its package keeps to itself";
        }
        return null;
    }

    /** Names a class of GraalVM's that the method uses and cannot have, or returns null. */
    private String missingApi(MethodModel method, boolean mayUseC) {
        return method.code().orElseThrow().elementStream()
                .flatMap(element -> switch (element) {
                    case InvokeInstruction call -> Stream.of(call.owner());
                    case FieldInstruction access -> Stream.of(access.owner());
                    default -> Stream.<ClassEntry>empty();
                })
                .filter(type -> GRAALVM_PACKAGES.stream().anyMatch(type.asInternalName()::startsWith))
                .filter(type -> !classes.isOfApi(type.asSymbol())
                        || !mayUseC && Classes.isOfCInterface(type.asInternalName()))
                .map(type -> "the substitute uses GraalVM's `" + type.asInternalName().replace('/', '.') + "`")
                .findFirst()
                .orElse(null);
    }

    /** Whether the method can only throw, or ignores its arguments and can only return null. */
    private static boolean isStub(MethodModel method) {
        int argumentSlots = (method.flags().has(AccessFlag.STATIC) ? 0 : 1)
                + method.methodTypeSymbol().parameterList().stream().mapToInt(it -> TypeKind.from(it).slotSize()).sum();
        boolean returns = false, readsArgument = false;
        CodeElement previous = null;
        for (CodeElement element : Patch.elements(method)) {
            // A label before the return counts as `previous`, since another path may bring another value.
            if (element instanceof ReturnInstruction) {
                if (!(previous instanceof Instruction before && before.opcode() == Opcode.ACONST_NULL)) {
                    return false;
                }
                returns = true;
            }
            readsArgument |= element instanceof LoadInstruction load && load.slot() < argumentSlots;
            previous = element;
        }
        return !returns || !readsArgument;
    }
}

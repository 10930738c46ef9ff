import java.lang.classfile.*;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.constant.*;
import java.lang.instrument.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.UnaryOperator;

/** Changes three classes as they are loaded, and leaves its instrumentation to the program. */
public class Agent {
    static Instrumentation instrumentation;
    static String options;
    static final Set<String> SEEN = new ConcurrentSkipListSet<>();

    public static void premain(String given, Instrumentation granted) {
        agentmain(given, granted);
    }

    public static void agentmain(String given, Instrumentation granted) {
        if ("fail".equals(given)) throw new IllegalStateException("as asked");
        instrumentation = granted;
        options = given;
        granted.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old != null || name == null) return null;
                if (name.equals("Main$Garbled")) return Arrays.copyOf(bytes, 20);
                if (!name.equals("Main$Late") && !name.equals("java/util/PriorityQueue")) return null;
                SEEN.add(name);
                return loader == null ? null : replace(bytes, "as written", "as transformed");
            }
        });
    }

    static byte[] change(byte[] bytes, ClassTransform transform) {
        return ClassFile.of().transformClass(ClassFile.of().parse(bytes), transform);
    }

    static byte[] replace(byte[] bytes, ConstantDesc from, ConstantDesc to) {
        return change(bytes, ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof ConstantInstruction load && load.constantValue().equals(from)) code.loadConstant(to);
            else code.with(element);
        }));
    }

    static ClassFileTransformer transformer(Set<Class<?>> classes, UnaryOperator<byte[]> change) {
        return new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return old != null && classes.contains(old) ? change.apply(bytes) : null;
            }
        };
    }

    /** A later retransformation starts again from the bytes that this one has started from. */
    static void retransform(UnaryOperator<byte[]> change, Class<?>... classes) throws Exception {
        var transformer = transformer(Set.of(classes), change);
        instrumentation.addTransformer(transformer, true);
        try {
            instrumentation.retransformClasses(classes);
        } finally {
            instrumentation.removeTransformer(transformer);
        }
    }
}

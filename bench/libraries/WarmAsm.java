import java.util.Arrays;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.BasicVerifier;

/** ASM reads a class as a tree, verifies its methods, and writes it with new stack maps. */
final class WarmAsm {
    public static void main(String[] arguments) throws Exception {
        byte[] file;
        try (var input = ClassReader.class.getResourceAsStream("ClassReader.class")) {
            file = input.readAllBytes();
        }
        Warm.measure(() -> {
            var tree = new ClassNode();
            new ClassReader(file).accept(tree, 0);
            long sum = 0;
            for (var method : tree.methods) sum += new Analyzer<>(new BasicVerifier()).analyze(tree.name, method).length;
            var writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
            tree.accept(writer);
            return sum + Arrays.hashCode(writer.toByteArray());
        });
    }
}

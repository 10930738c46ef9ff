import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.lang.invoke.MethodHandles;

/** Defines and links each class in a file of lengths and bytes, and prints a line with what became of it. */
public class Judge extends ClassLoader {
    public static void main(String[] args) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        var out = new StringBuilder();
        while (in.available() > 0) {
            byte[] bytes = in.readNBytes(in.readInt());
            try {
                var defined = new Judge().defineClass(null, bytes, 0, bytes.length);
                MethodHandles.privateLookupIn(defined, MethodHandles.lookup()).ensureInitialized(defined);
                out.append("ok\n");
            } catch (LinkageError | SecurityException error) {
                out.append(error.getClass().getSimpleName()).append(": ");
                out.append(error.getMessage().lines().findFirst().orElse("")).append('\n');
            }
        }
        System.out.print(out);
    }
}

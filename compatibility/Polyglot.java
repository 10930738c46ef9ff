import java.io.File;
import java.io.IOException;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;

/** Runs a program of a Truffle language. Takes the language's id, and a file or, for Java, a main class. */
public final class Polyglot {
    private Polyglot() {}

    public static void main(String[] args) throws IOException {
        try (Context context = Context.newBuilder().allowAllAccess(true).build()) {
            if (args[0].equals("java")) {
                Value main = context.getBindings("java").getMember(args[1]);
                main.invokeMember("main/([Ljava/lang/String;)V", (Object) null);
                return;
            }
            Value result = context.eval(Source.newBuilder(args[0], new File(args[1])).build());
            if (args[0].equals("llvm")) {
                result.execute();
            } else if (args[0].equals("wasm")) {
                Value exports = result.newInstance().getMember("exports");
                for (int index = 0; index < exports.invokeMember("count").asInt(); index++) {
                    System.out.println(index + " " + exports.invokeMember("run", index));
                }
            }
        }
    }
}

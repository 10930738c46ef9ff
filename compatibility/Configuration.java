import org.pkl.core.Evaluator;
import org.pkl.core.ModuleSource;

/** Evaluates a Pkl module, and prints its output. */
public final class Configuration {
    private Configuration() {}

    public static void main(String[] args) {
        try (Evaluator evaluator = Evaluator.preconfigured()) {
            System.out.print(evaluator.evaluateOutputText(ModuleSource.path(args[0])));
        }
    }
}

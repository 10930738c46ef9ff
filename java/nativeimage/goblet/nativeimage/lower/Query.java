package goblet.nativeimage.lower;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.graalvm.nativeimage.c.CContext;

/**
 * Questions about the declarations of one {@link CContext}, which a small C program answers. Until that has run, each
 * question is only noted, and gets a harmless answer. So no question may depend on the answer to another.
 */
final class Query {
    private static final String PRELUDE = """
            #include <stddef.h>
            #include <stdint.h>
            #include <stdio.h>
            #include <string.h>
            static int goblet_bit(const void *bytes, size_t size, int wants_last) {
                int found = -1;
                for (size_t bit = 0; bit < 8 * size; bit++) {
                    int is_set = ((const unsigned char *) bytes)[bit / 8] >> bit % 8 & 1;
                    if (is_set && (found < 0 || wants_last)) found = bit;
                }
                return found;
            }
            static void goblet_text(const char *text) {
                while (*text) printf("%02x", (unsigned char) *text++);
                puts("");
            }
            """;

    final CContext.Directives directives;
    /** Why there are no answers, or null. */
    String obstacle;

    /** By the statement that prints it. */
    private final Map<String, String> answers = new LinkedHashMap<>();

    Query(CContext.Directives directives) {
        this.directives = directives;
        this.obstacle = directives.isInConfiguration() ? null : "its C context is not in the configuration";
    }

    private String ask(String statement, String harmless) {
        return answers.computeIfAbsent(statement, _ -> harmless);
    }

    long number(String expression) {
        return Long.parseLong(ask("printf(\"%lld\\n\", (long long) (" + expression + "));", "8"));
    }

    double real(String expression) {
        String bits = "({ double goblet_real = (" + expression + "); long long goblet_bits; "
                + "memcpy(&goblet_bits, &goblet_real, 8); goblet_bits; })";
        return Double.longBitsToDouble(number(bits));
    }

    byte[] text(String expression) {
        return HexFormat.of().parseHex(ask("goblet_text(" + expression + ");", ""));
    }

    /** In the expression, {@code goblet_it} is a {@code type} whose bytes are all {@code fill}. */
    long about(String type, int fill, String expression) {
        return number("({ static " + type + " goblet_it; memset(&goblet_it, " + fill + ", sizeof goblet_it); "
                + expression + "; })");
    }

    /** Runs the program. It returns what went wrong, or null. */
    String answer(Path folder) throws IOException, InterruptedException {
        if (answers.isEmpty() || obstacle != null) {
            return null;
        }
        var lines = new ArrayList<String>();
        directives.getMacroDefinitions().forEach(macro -> lines.add("#define " + macro));
        directives.getHeaderFiles().forEach(header -> lines.add("#include " + header));
        lines.add(PRELUDE + "int main(void) {\n" + String.join("\n", answers.keySet()) + "\nreturn 0;\n}");
        Path source = Files.write(folder.resolve("query.c"), lines), program = folder.resolve("query");
        var options = new ArrayList<>(List.of("-w", "-I.", source.toString(), "-o", program.toString()));
        options.addAll(directives.getOptions());
        if (!setting("target").isEmpty()) {
            return "only a program that runs on " + setting("target").getLast() + " can read C's declarations; build there";
        }
        String failure = compile(options);
        if (failure != null) {
            return failure;
        }
        Process process = new ProcessBuilder(program.toString()).start();
        List<String> printed = process.inputReader().lines().toList();
        if (process.waitFor() != 0 || printed.size() != answers.size()) {
            return "the program that reads the declarations ended with status " + process.waitFor();
        }
        var next = printed.iterator();
        answers.replaceAll((_, _) -> next.next());
        return null;
    }

    /** The words of an option of the build, which {@code native_image/lowering.rs} passes on. */
    static List<String> setting(String name) {
        return System.getProperty("goblet.c." + name, "").lines().toList();
    }

    /** Runs the C compiler. It returns what went wrong, or null. */
    static String compile(List<String> options) throws InterruptedException {
        var command = new ArrayList<>(List.of(setting("compiler").isEmpty() ? "cc" : setting("compiler").getLast()));
        command.addAll(options);
        command.addAll(setting("options"));
        try {
            Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
            String printed = process.inputReader().lines().collect(Collectors.joining("\n    "));
            return process.waitFor() == 0 ? null : "the C compiler says:\n    " + printed;
        } catch (IOException absent) {
            return "it takes a C compiler: " + absent.getMessage();
        }
    }
}

package goblet.nativeimage.lower;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.classfile.TypeKind;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.CHeader;
import org.graalvm.nativeimage.c.function.CEntryPoint;
import org.graalvm.nativeimage.c.struct.CTypedefOfInfo;
import org.graalvm.nativeimage.c.type.CConst;
import org.graalvm.nativeimage.c.type.CTypedef;
import org.graalvm.nativeimage.c.type.CUnsigned;
import org.graalvm.word.SignedWord;
import org.graalvm.word.UnsignedWord;

/** Writes a library's headers: each with prototypes, and as {@code _dynamic.h} with types for {@code dlsym}. */
final class Headers {
    private static final String ISOLATE = "graal_isolate";

    /** The layout is GraalVM's, so that a program which was compiled against its header works too. */
    private static final String TYPES = """
            #ifndef GOBLET_ISOLATE_TYPES
            #define GOBLET_ISOLATE_TYPES

            /* A VM with its own heap and static fields, and a thread as one such VM knows it. */
            typedef struct __graal_isolate_t graal_isolate_t;
            typedef struct __graal_isolatethread_t graal_isolatethread_t;

            typedef unsigned long __graal_uword;

            #define NO_PROTECTION_DOMAIN 0
            #define NEW_PROTECTION_DOMAIN -1

            /* Fill the parameters with zeros, and then set `version` to this. */
            enum { __graal_create_isolate_params_version = 5 };

            typedef struct __graal_create_isolate_params_t {
                int version;
                __graal_uword reserved_address_space_size; /* The most that the heap may take. */
                const char *auxiliary_image_path;          /* Must be null. */
                __graal_uword auxiliary_image_reserved_space_size;
                int argc;
                char **argv;                               /* Any name, and then options of `java`, such as -Xmx64m. */
                int pkey;                                  /* Must be zero. */
                char ignore_unrecognized_args;
                char _reserved_4;
                char _reserved_5;
            } graal_create_isolate_params_t;

            #endif
            """;

    private static final String THREAD = "graal_isolatethread_t* thread";
    private static final String RESULT = "graal_isolatethread_t** thread";

    private static final List<Declaration> API = List.of(
            new Declaration("Makes an isolate with this thread in it. Arguments may be null. Returns 0 if it worked.",
                    "int", "graal_create_isolate",
                    "graal_create_isolate_params_t* params, graal_isolate_t** isolate, " + RESULT),
            new Declaration("Attaches the calling thread, unless it is attached. Returns 0 if it worked.",
                    "int", "graal_attach_thread", "graal_isolate_t* isolate, " + RESULT),
            new Declaration("The calling thread, or null if it is not attached.",
                    "graal_isolatethread_t*", "graal_get_current_thread", "graal_isolate_t* isolate"),
            new Declaration("The isolate of a thread.", "graal_isolate_t*", "graal_get_isolate", THREAD),
            new Declaration("Detaches the calling thread, as its end does too. Returns 0 if it worked.",
                    "int", "graal_detach_thread", THREAD),
            new Declaration("Waits for the other threads to detach, and ends the isolate. Returns 0 if it worked.",
                    "int", "graal_tear_down_isolate", THREAD),
            new Declaration("The same, but it detaches the other threads, which must not call the isolate again.",
                    "int", "graal_detach_all_threads_and_tear_down_isolate", THREAD));

    private record Declaration(String comment, String result, String name, String parameters) {
        String text(boolean isDynamic) {
            String lines = comment.replace("*/", "* /").replace("/*", "/ *").replace("\n", "\n * ");
            return (comment.isBlank() ? "" : "/* " + lines + " */\n")
                    + (isDynamic ? "typedef " + result + " (*" + name + "_fn_t)" : result + " " + name)
                    + "(" + (parameters.isEmpty() ? "void" : parameters) + ");\n";
        }
    }

    private record Header(List<String> includes, String preamble, List<Declaration> declarations) {}

    private final Map<String, Header> headers = new LinkedHashMap<>();

    private Headers() {}

    static void write(Path folder, String library, boolean hasMain, List<EntryPoint> entryPoints) throws IOException {
        var all = new Headers();
        var own = new Header(List.of(ISOLATE), "", new ArrayList<>());
        all.headers.putAll(Map.of(ISOLATE, new Header(List.of(), TYPES, API), library, own));
        if (hasMain) {
            own.declarations.add(new Declaration("Runs the main class in a new isolate, and returns its status.",
                    "int", "run_main", "int argc, char** argv"));
        }
        for (EntryPoint entry : entryPoints) {
            if (!entry.symbol().isEmpty() && entry.annotation().publishAs() == CEntryPoint.Publish.SymbolAndHeader) {
                CHeader named = Values.enclosing(entry.method(), CHeader.class);
                (named == null ? own : all.headers.get(all.add(named.value()))).declarations.add(declare(entry));
            }
        }
        Files.createDirectories(folder);
        for (var header : all.headers.entrySet()) {
            for (String suffix : List.of("", "_dynamic")) {
                String name = header.getKey() + suffix;
                Files.writeString(folder.resolve(name + ".h"), text(name, suffix, header.getValue()));
            }
        }
    }

    /** Returns the header's name. */
    private String add(Class<? extends CHeader.Header> type) {
        CHeader.Header header = Values.instantiate(type);
        if (!headers.containsKey(header.name())) {
            var preamble = new StringWriter();
            header.writePreamble(new PrintWriter(preamble));
            var includes = new ArrayList<>(List.of(ISOLATE));
            headers.put(header.name(), new Header(includes, preamble.toString(), new ArrayList<>()));
            header.dependsOn().forEach(other -> includes.add(add(other)));
        }
        return header.name();
    }

    private static String text(String name, String suffix, Header header) {
        String guard = "__" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "_H";
        var parts = new ArrayList<>(List.of("#ifndef " + guard + "\n#define " + guard + "\n"));
        parts.add(header.includes.stream().map(other -> "#include \"" + other + suffix + ".h\"\n")
                .collect(Collectors.joining("", "#include <sys/types.h>\n", "")));
        parts.add(header.preamble);
        parts.add("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
        header.declarations.forEach(declaration -> parts.add(declaration.text(!suffix.isEmpty())));
        parts.add("#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
        return parts.stream().filter(part -> !part.isEmpty()).collect(Collectors.joining("\n"));
    }

    private static Declaration declare(EntryPoint entry) {
        Method method = entry.method();
        String parameters = Stream.of(method.getParameters())
                .map(parameter -> typeName(parameter.getType(), parameter.getAnnotatedType()))
                .collect(Collectors.joining(", "));
        return new Declaration(String.join("\n", entry.annotation().documentation()),
                typeName(method.getReturnType(), method.getAnnotatedReturnType()), entry.symbol(), parameters);
    }

    private static String typeName(Class<?> type, AnnotatedType use) {
        CTypedef typedef = use.getAnnotation(CTypedef.class);
        CTypedefOfInfo alias = type.getAnnotation(CTypedefOfInfo.class);
        String sign = use.isAnnotationPresent(CUnsigned.class) || type == char.class ? "unsigned " : "";
        String name = typedef != null ? typedef.name() : alias != null ? alias.value() : switch (TypeKind.from(type)) {
            case VOID, FLOAT, DOUBLE -> type.getName();
            case BYTE -> sign + "char";
            case CHAR, SHORT -> sign + "short";
            case BOOLEAN, INT -> sign + "int";
            case LONG -> sign + "long long int";
            case REFERENCE -> type.isEnum() ? sign + "int"
                    : type == UnsignedWord.class ? "size_t"
                    : type == SignedWord.class ? "ssize_t" : Layouts.target(type) + "*";
        };
        return use.isAnnotationPresent(CConst.class) ? "const " + name : name;
    }
}

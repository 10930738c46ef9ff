package goblet.nativeimage.lower;

import goblet.nativeimage.substitute.Classes;
import goblet.nativeimage.substitute.Report;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.function.CEntryPoint;
import org.graalvm.nativeimage.c.function.CFunction;
import org.graalvm.nativeimage.c.function.InvokeCFunctionPointer;

/**
 * Rewrites the classes that use GraalVM's C interface into plain Java, and writes a library's headers. Like the
 * substituter, this runs in a process of its own before the build packs the jars.
 */
final class Lowering {
    /** GraalVM's own classes use words for a runtime that goblet does not have. */
    private static final List<String> FOREIGN = List.of("com/oracle/svm/", "com/oracle/truffle/", "jdk/graal/",
            "org/graalvm/nativeimage/", "org/graalvm/polyglot/", "org/graalvm/word/");

    private final Classes classes;
    private final Words words;
    private final Contexts contexts;
    private final Layouts layouts;
    private final Calls calls;
    private final List<EntryPoint> entryPoints = new ArrayList<>();
    private final Map<ClassDesc, Edits> edits = new LinkedHashMap<>();

    private Lowering(Classes classes, Contexts contexts) {
        this.classes = classes;
        this.contexts = contexts;
        this.words = new Words(classes);
        this.layouts = new Layouts(contexts);
        this.calls = new Calls(editsOf(Values.NATIVES));
    }

    /**
     * Takes the folder to write to, the library's name or an empty word, the main class, the position of the first
     * module on the class path, and the internal names of the classes that mention the interface.
     */
    public static void main(String[] arguments) {
        Report.run("cannot compile the program's use of C", () -> {
            var classes = new Classes(System.getProperty("java.class.path"));
            Path folder = Path.of(arguments[0]);
            String library = arguments[1], main = arguments[2].replace('.', '/');
            var lowering = new Lowering(classes, new Contexts(type -> !library.isEmpty() || classes.isOwn(type, main)));
            lowering.lower(List.of(arguments).subList(4, arguments.length), folder);
            classes.write(folder.resolve("jars"), folder.resolve("goblet-lowered"), Integer.parseInt(arguments[3]));
            lowering.entryPoints.forEach(EntryPoint::report);
            if (!library.isEmpty()) {
                boolean hasMain = !main.startsWith("goblet/nativeimage/");
                Headers.write(folder.resolve("headers"), library, hasMain, lowering.entryPoints);
            }
        });
    }

    private Edits editsOf(ClassDesc type) {
        return edits.computeIfAbsent(type, _ -> new Edits());
    }

    private void lower(List<String> seeds, Path folder) throws Exception {
        for (String name : users(seeds)) {
            plan(ClassDesc.ofInternalName(name));
        }
        var symbols = new HashSet<String>();
        for (EntryPoint entryPoint : entryPoints) {
            if (!entryPoint.symbol().isEmpty() && !symbols.add(entryPoint.symbol())) {
                throw entryPoint.failure("another entry point is named `" + entryPoint.symbol() + "` too");
            }
        }
        // The first round only gathers the questions for the C compiler.
        var bodies = new Bodies(classes, words, entryPoints);
        var natives = edits.remove(Values.NATIVES);
        edits.forEach((type, it) -> classes.rehearse(type, it.transform(classes.model(type), bodies)));
        layouts.sizes();
        contexts.answer(folder);
        edits.forEach((type, it) -> classes.transform(type, it.transform(classes.model(type), bodies)));
        calls.describe(Libraries.gather(contexts, folder), layouts.sizes());
        classes.transform(Values.NATIVES, natives.transform(classes.model(Values.NATIVES), bodies));
    }

    /** The seeds, the API, and all classes that name a word type or an entry point of those. */
    private Set<String> users(List<String> seeds) {
        var users = new TreeSet<String>();
        var others = new TreeSet<String>();
        for (String name : classes.names()) {
            if (!classes.isOfApi(ClassDesc.ofInternalName(name))) {
                if (FOREIGN.stream().noneMatch(name::startsWith)) {
                    others.add(name);
                }
            } else if (Classes.isOfCInterface(name) && !name.equals(Classes.internalName(Values.WORD))) {
                users.add(name);
            }
        }
        List<String> found = seeds.stream().filter(others::contains).toList();
        while (!found.isEmpty()) {
            users.addAll(found);
            found.forEach(others::remove);
            List<String> named = found.stream()
                    .filter(it -> words.isWord(ClassDesc.ofInternalName(it)) || mentions(it, "/CEntryPoint;"))
                    .toList();
            String[] texts = named.toArray(String[]::new);
            found = named.isEmpty() ? named : others.stream().filter(it -> mentions(it, texts)).toList();
        }
        return users;
    }

    private boolean mentions(String name, String... texts) {
        String bytes = new String(classes.bytes(name), StandardCharsets.ISO_8859_1);
        return Stream.of(texts).map(it -> new String(it.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1))
                .anyMatch(bytes::contains);
    }

    private void plan(ClassDesc type) throws ReflectiveOperationException {
        // A folder may hold another class path's root.
        if (!classes.model(type).thisClass().asSymbol().equals(type)) {
            return;
        }
        Edits own = editsOf(type);
        String name = Classes.internalName(type);
        own.isWord = words.isWord(type);
        String annotations = "Lorg/graalvm/nativeimage/c/";
        if (!own.isWord && !mentions(name, annotations + "function/", annotations + "constant/")) {
            return;
        }
        Class<?> holder;
        List<Method> methods;
        try {
            holder = Class.forName(name.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            methods = Values.methodsOf(holder);
        } catch (LinkageError absent) {
            contexts.refuse(type, absent.toString(), "put the classes that it needs on the class path");
            return;
        }
        var constants = new Constants(contexts, holder, own);
        if (own.isWord) {
            layouts.add(holder);
        }
        for (Method method : methods) {
            boolean isAbstract = Modifier.isAbstract(method.getModifiers());
            contexts.noteLibraries(method);
            if (method.isAnnotationPresent(CEntryPoint.class) && Values.isForThisPlatform(method)) {
                entryPoints.add(new EntryPoint(method));
                entryPoints.getLast().plan(this::editsOf, calls);
            } else if (method.isAnnotationPresent(CFunction.class)) {
                own.replace(method, code -> calls.callFunction(code, method));
            } else if (method.isAnnotationPresent(InvokeCFunctionPointer.class)) {
                own.replace(method, code -> calls.callPointer(code, method));
            } else if (own.isWord && (isAbstract || Accessors.isOffset(method))) {
                own.replace(method, contexts.guarded(holder, code -> new Accessors(layouts, method, code).write()));
            } else {
                constants.plan(method);
            }
        }
    }
}

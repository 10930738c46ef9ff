package goblet.nativeimage.lower;

import goblet.nativeimage.BuildError;
import goblet.nativeimage.substitute.Classes;
import goblet.nativeimage.substitute.Report;
import java.io.IOException;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.graalvm.nativeimage.c.CContext;
import org.graalvm.nativeimage.c.function.CLibrary;

/** The program's C contexts, and the libraries that it names. */
final class Contexts {
    private final Predicate<ClassDesc> isOwn;
    private final Map<Class<?>, Query> queries = new LinkedHashMap<>();
    /** For each query, the class that is named if it fails. */
    private final Map<Query, ClassDesc> users = new HashMap<>();

    final Set<String> libraries = new LinkedHashSet<>(Query.setting("libraries"));
    final Set<String> folders = new LinkedHashSet<>(Query.setting("folders"));

    private record Plain() implements CContext.Directives {}

    /** For a class of another platform. */
    private record Elsewhere() implements CContext.Directives {
        @Override
        public boolean isInConfiguration() {
            return false;
        }
    }

    /** A library that is not the program's own also runs on {@code java}, so its use of C may never be reached. */
    Contexts(Predicate<ClassDesc> isOwn) {
        this.isOwn = isOwn;
    }

    Query of(Class<?> type) {
        CContext context = Values.enclosing(type, CContext.class);
        boolean applies = Values.isForThisPlatform(type);
        var directives = !applies ? Elsewhere.class : context == null ? Plain.class : context.value();
        Query query = queries.computeIfAbsent(directives, _ -> new Query(Values.instantiate(directives)));
        users.merge(query, Values.describe(type), (first, next) -> isOwn.test(first) ? first : next);
        return query;
    }

    void noteLibraries(Method method) {
        Query query = of(method.getDeclaringClass());
        if (query.obstacle == null) {
            CLibrary library = Values.enclosing(method, CLibrary.class);
            if (library != null) {
                libraries.add(library.value());
                libraries.addAll(List.of(library.dependsOn()));
            }
            libraries.addAll(query.directives.getLibraries());
            folders.addAll(query.directives.getLibraryPaths());
        }
    }

    /** The same body, or one that throws if the context of {@code holder} has no answers. */
    Consumer<CodeBuilder> guarded(Class<?> holder, Consumer<CodeBuilder> body) {
        return code -> {
            String obstacle = of(holder).obstacle;
            if (obstacle == null) {
                body.accept(code);
            } else {
                Values.fail(code, "the build has left out " + holder.getName() + ", since " + obstacle);
            }
        };
    }

    void answer(Path folder) throws IOException, InterruptedException {
        for (Query query : queries.values()) {
            String failure = query.answer(folder);
            if (failure != null) {
                refuse(users.get(query), failure, "check its `@CContext`, and that `cc` is installed");
                query.obstacle = "its C declarations could not be read";
            }
        }
    }

    void refuse(ClassDesc type, String cause, String hint) {
        String name = "`" + Classes.internalName(type).replace('/', '.') + "`";
        if (isOwn.test(type)) {
            throw new BuildError("cannot read the C declarations of " + name, cause, hint);
        }
        Report.warn(name + " cannot use C: " + cause.lines().limit(2).collect(Collectors.joining()));
    }
}

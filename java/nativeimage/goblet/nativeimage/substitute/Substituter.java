package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.InjectAccessors;
import com.oracle.svm.core.annotate.RecomputeFieldValue;
import goblet.nativeimage.BuildError;
import goblet.nativeimage.RecomputedFields;
import goblet.nativeimage.substitute.Substitution.Part;
import goblet.nativeimage.substitute.Substitution.Role;
import java.io.IOException;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Rewrites the class path as its {@code @TargetClass} classes say. A build runs this in a process of its own before it
 * packs the jars, so classes that the executable loads later are changed too.
 */
final class Substituter {
    private static final List<String> GRAALVM_PACKAGES =
            List.of("com/oracle/svm/", "org/graalvm/nativeimage/", "org/graalvm/word/");

    private final Classes classes;
    private final Visibility visibility;
    private final Renaming renaming;
    private final Map<ClassDesc, Patch> patches = new LinkedHashMap<>();
    private final List<String> recomputed = new ArrayList<>();

    private Substituter(Classes classes) {
        this.classes = classes;
        this.visibility = new Visibility(classes);
        this.renaming = new Renaming(classes, visibility);
    }

    /**
     * Takes a folder for copies of jars, one for other files, and the names of the classes that mention the annotation.
     * A warning is printed as a line that starts with the byte 1, and a failure as its three parts, each after a zero byte.
     */
    public static void main(String[] arguments) {
        try {
            var substituter = new Substituter(new Classes(System.getProperty("java.class.path")));
            substituter.apply(List.of(arguments).subList(2, arguments.length));
            substituter.write(Path.of(arguments[0]), Path.of(arguments[1]));
        } catch (Throwable thrown) {
            var error = BuildError.of("cannot apply the substitutions", thrown, "check the class path");
            System.out.println(String.join("\0", "", error.getMessage(), error.reason, error.hint));
            System.exit(1);
        }
        // A condition may have started a thread.
        System.exit(0);
    }

    private static void warn(String message) {
        System.out.println("\n\1" + message);
    }

    private void apply(List<String> names) throws ReflectiveOperationException {
        var applied = new ArrayList<Substitution>();
        var passedOver = new ArrayList<Substitution>();
        for (String name : names) {
            Substitution found = Substitution.of(Class.forName(name, false, ClassLoader.getSystemClassLoader()));
            if (found != null && classes.has(Substitution.describe(found.target()))) {
                applied.add(found);
                renaming.targets.put(Substitution.describe(found.source()), Substitution.describe(found.target()));
            } else if (found != null) {
                passedOver.add(found);
                warn("the substitution `" + name + "` is not applied, since its target `" + found.target().getName()
                        + "` is not on the class path");
            }
        }
        for (Substitution substitution : applied) {
            plan(substitution);
        }
        patchUsers(passedOver);
        patches.forEach(classes::transform);
        visibility.widen();
    }

    private Patch patchOf(ClassDesc type) {
        return patches.computeIfAbsent(type, _ -> new Patch(classes.model(type), renaming));
    }

    private void plan(Substitution substitution) throws ReflectiveOperationException {
        ClassDesc target = Substitution.describe(substitution.target());
        for (Part part : substitution.parts()) {
            Ref original = part.role() == Role.OWN ? part.ref() : renaming.member(part.ref()).named(part.targetName());
            renaming.members.put(part.ref(), original);
            if (part.role() != Role.OWN) {
                // An alias may stand for a member that the target inherits.
                Ref resolved = part.role() == Role.ALIAS ? classes.resolve(original) : null;
                Ref declared = resolved == null ? original : resolved;
                check(substitution, part, declared);
                plan(substitution, part, declared);
            }
        }
        Delete delete = substitution.source().getAnnotation(Delete.class);
        for (MethodModel method : delete == null ? List.<MethodModel>of() : classes.model(target).methods()) {
            if (method.code().isPresent() && !method.methodName().equalsString(CLASS_INIT_NAME)) {
                delete(Ref.of(target, method), delete);
            }
        }
    }

    private void check(Substitution substitution, Part part, Ref original) {
        var flags = classes.flags(original);
        int modifiers = ((Member) part.element()).getModifiers();
        boolean needsCode = original.isMethod() && (part.role() == Role.ADDED || part.role() == Role.SUBSTITUTE);
        String problem = null;
        if (needsCode && (Modifier.isNative(modifiers) || Modifier.isAbstract(modifiers))) {
            problem = "`" + part.ref() + "` has no code, and no @Alias";
        } else if (part.role() == Role.ADDED) {
            problem = flags == null ? null : "the target has a `" + original + "` already";
        } else if (flags == null) {
            problem = "there is no `" + original + "`";
        } else if ((flags.flagsMask() & ACC_STATIC) != (modifiers & ACC_STATIC)) {
            problem = "only one of `" + part.ref() + "` and `" + original + "` is static";
        } else if (!classes.has(original.owner()) && !isPlainAlias(part)) {
            problem = "`" + original + "` belongs to the JDK, whose members goblet does not change";
        } else if (part.role() == Role.ALIAS && original.name().equals(INIT_NAME)
                && !part.ref().name().equals(INIT_NAME)) {
            problem = "`" + part.ref() + "` would run a constructor on an object that exists, which goblet cannot do";
        }
        if (problem != null) {
            throw Substitution.failure(substitution.source(), problem);
        }
    }

    /** Whether the alias only names its member. */
    private static boolean isPlainAlias(Part part) {
        RecomputeFieldValue recompute = part.element().getAnnotation(RecomputeFieldValue.class);
        return !part.element().isAnnotationPresent(InjectAccessors.class)
                && (recompute == null || !RecomputedFields.changesValue(recompute.kind()));
    }

    private void plan(Substitution substitution, Part part, Ref original) {
        if (part.element() instanceof Field field) {
            planField(substitution, part, field, original);
            return;
        }
        MethodModel method = classes.model(part.ref().owner()).methods().stream()
                .filter(it -> Ref.of(part.ref().owner(), it).equals(part.ref()))
                .findFirst()
                .orElseThrow();
        switch (part.role()) {
            case SUBSTITUTE -> {
                ClassDesc missing = missingApi(method);
                if (missing != null) {
                    // The original is what runs on `java`, and so needs nothing that goblet lacks.
                    warn("`" + original + "` keeps its code, since its substitute uses GraalVM's `"
                            + Classes.internalName(missing).replace('/', '.') + "`");
                } else if (patchOf(original.owner()).substitutes.put(original, method) != null) {
                    throw Substitution.failure(substitution.source(), "`" + original + "` has another substitute");
                }
            }
            case ADDED -> patchOf(original.owner()).addedMethods.put(original, method);
            case DELETE -> delete(original, part.element().getAnnotation(Delete.class));
            case ALIAS, OWN -> {}
        }
    }

    /** A class of GraalVM's that the method uses and goblet lacks, such as those of the C interface. Or null. */
    private ClassDesc missingApi(MethodModel method) {
        return method.code().orElseThrow().elementStream()
                .flatMap(element -> switch (element) {
                    case InvokeInstruction call -> Stream.of(call.owner());
                    case FieldInstruction access -> Stream.of(access.owner());
                    default -> Stream.<ClassEntry>empty();
                })
                .filter(type -> GRAALVM_PACKAGES.stream().anyMatch(type.asInternalName()::startsWith))
                .map(ClassEntry::asSymbol)
                .filter(type -> !classes.isOfApi(type))
                .findFirst()
                .orElse(null);
    }

    private void planField(Substitution substitution, Part part, Field field, Ref original) {
        if (part.role() == Role.ADDED) {
            patchOf(original.owner()).addedFields.put(original, field.getModifiers());
        }
        InjectAccessors accessors = field.getAnnotation(InjectAccessors.class);
        if (accessors != null) {
            renaming.addAccessors(original, Substitution.describe(accessors.value()));
            if (renaming.accessor(original, false) == null) {
                throw Substitution.failure(substitution.source(), "`" + accessors.value().getName() + "` has no `get`");
            }
        }
        RecomputeFieldValue recompute = field.getAnnotation(RecomputeFieldValue.class);
        if (recompute == null ? accessors != null : RecomputedFields.changesValue(recompute.kind())) {
            String source = substitution.source().getName();
            String holder = Classes.internalName(original.owner()).replace('/', '.');
            recomputed.add(String.join(" ", source, field.getName(), holder, original.name()));
        }
        if (recompute != null && recompute.kind() == RecomputeFieldValue.Kind.FromAlias) {
            if (!Modifier.isStatic(field.getModifiers())) {
                throw Substitution.failure(substitution.source(), "FromAlias needs `" + part.ref() + "` to be static");
            }
            patchOf(original.owner()).copied.put(original, part.ref());
            visibility.uses(original.owner(), part.ref());
        }
    }

    private void delete(Ref method, Delete annotation) {
        String reason = annotation.value().isEmpty() ? "" : ": " + annotation.value();
        patchOf(method.owner()).deleted.put(method, method + " was deleted by a substitution" + reason);
    }

    /** Finds the other classes that name a substitution, or a field with accessors. */
    private void patchUsers(List<Substitution> passedOver) {
        var words = new ArrayList<String>();
        renaming.targets.keySet().forEach(source -> words.add(Classes.internalName(source)));
        renaming.accessors.keySet().forEach(field -> words.add(field.name()));
        var unused = passedOver.stream().map(it -> it.source().getName().replace('.', '/')).toList();
        for (String name : classes.names()) {
            String text = new String(classes.bytes(name), ISO_8859_1);
            for (String source : unused.contains(name) ? List.<String>of() : unused) {
                if (text.contains(source) && !name.startsWith(source) && !source.startsWith(name + "$")) {
                    warn("`" + name.replace('/', '.') + "` will fail if it uses `" + source.replace('/', '.') + "`");
                }
            }
            if (words.stream().anyMatch(text::contains)) {
                ClassDesc type = ClassDesc.ofInternalName(name);
                if (!renaming.targets.containsKey(type) && renaming.changes(classes.model(type))) {
                    patchOf(type);
                }
            }
        }
    }

    private void write(Path jars, Path loose) throws IOException {
        classes.write(jars, loose);
        if (!recomputed.isEmpty()) {
            Files.write(Classes.withFolders(loose.resolve(RecomputedFields.LIST)), recomputed);
        }
    }
}

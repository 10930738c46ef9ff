package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.InjectAccessors;
import com.oracle.svm.core.annotate.RecomputeFieldValue;
import com.oracle.svm.core.annotate.Substitute;
import goblet.nativeimage.RecomputedFields;
import goblet.nativeimage.substitute.Substitution.Part;
import goblet.nativeimage.substitute.Substitution.Role;
import java.io.IOException;
import java.lang.classfile.MethodModel;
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
import java.util.TreeSet;

/**
 * Rewrites the class path and the JDK as the class path's {@code @TargetClass} classes say. A build runs this in a
 * process of its own before it packs the jars, so classes that the executable loads later are changed too.
 */
final class Substituter {
    private final Classes classes;
    private final Triage triage;
    private final Visibility visibility;
    private final Renaming renaming;
    private final Map<ClassDesc, Patch> patches = new LinkedHashMap<>();
    private final List<String> recomputed = new ArrayList<>();

    private Substituter(Classes classes, String main) {
        this.classes = classes;
        this.triage = new Triage(classes, main);
        this.visibility = new Visibility(classes);
        this.renaming = new Renaming(classes, visibility);
    }

    /**
     * Takes the folder to write to, the main class or an empty word, and the names of the classes that mention the
     * annotation. It prints a {@link Report}.
     */
    public static void main(String[] arguments) {
        Report.run("cannot apply the substitutions", () -> {
            var classes = new Classes(System.getProperty("java.class.path"));
            var substituter = new Substituter(classes, arguments[1].replace('.', '/'));
            substituter.apply(List.of(arguments).subList(2, arguments.length));
            substituter.write(Path.of(arguments[0]));
        });
    }

    private void apply(List<String> names) throws ReflectiveOperationException {
        var substitutions = new ArrayList<Substitution>();
        for (String name : names) {
            Substitution found = Substitution.of(Class.forName(name, false, ClassLoader.getSystemClassLoader()));
            if (found != null) {
                substitutions.add(found);
                renaming.targets.put(Substitution.describe(found.source()), Substitution.describe(found.target()));
            }
        }
        for (Substitution substitution : substitutions) {
            plan(substitution);
        }
        patchUsers();
        if (patches.keySet().stream().anyMatch(Jdk::has)) {
            classes.add(Switch.IN_JDK, Switch.classForJdk());
            Report.switchInJdk(Classes.internalName(Switch.IN_JDK));
        }
        patches.forEach(classes::transform);
        visibility.widen();
        Lending.arrange(classes);
    }

    private Patch patchOf(ClassDesc type) {
        return patches.computeIfAbsent(type, _ -> new Patch(classes.model(type), renaming));
    }

    private void plan(Substitution substitution) throws ReflectiveOperationException {
        ClassDesc target = Substitution.describe(substitution.target());
        var addedMethods = new LinkedHashMap<Ref, MethodModel>();
        boolean hasSubstitute = false, hasPassedOver = false;
        for (Part part : substitution.parts()) {
            Ref original = part.role() == Role.OWN ? part.ref() : renaming.member(part.ref()).named(part.targetName());
            renaming.members.put(part.ref(), original);
            if (part.role() == Role.OWN) {
                continue;
            }
            // An alias may stand for a member that the target inherits.
            Ref resolved = part.role() == Role.ALIAS ? classes.resolve(original) : null;
            Ref declared = resolved == null ? original : resolved;
            check(substitution, part, declared);
            if (changesOriginal(part) && !triage.admits(substitution, part, declared)) {
                hasPassedOver = true;
            } else if (part.element() instanceof Field field) {
                planField(substitution, part, field, declared);
            } else if (part.role() == Role.ADDED) {
                addedMethods.put(declared, classes.method(part.ref()));
            } else if (part.role() == Role.DELETE) {
                delete(declared, part.element().getAnnotation(Delete.class));
            } else if (part.role() == Role.SUBSTITUTE) {
                substitute(substitution, part, declared);
                hasSubstitute = true;
            }
        }
        // The helpers and lambdas of substitutes that do not go into the JDK need not either.
        boolean isIdle = !hasSubstitute && (hasPassedOver || substitution.source().isAnnotationPresent(Substitute.class));
        if (!addedMethods.isEmpty() && !(isIdle && Jdk.has(target))) {
            patchOf(target).addedMethods.putAll(addedMethods);
        }
        Delete delete = substitution.source().getAnnotation(Delete.class);
        for (MethodModel method : delete == null ? List.<MethodModel>of() : classes.model(target).methods()) {
            Ref ref = Ref.of(target, method);
            if (method.code().isPresent() && !ref.name().equals(CLASS_INIT_NAME)
                    && triage.admits(substitution, new Part(Role.DELETE, substitution.source(), ref, ref.name()), ref)) {
                delete(ref, delete);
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
        } else if (part.role() == Role.ALIAS && original.name().equals(INIT_NAME)
                && !part.ref().name().equals(INIT_NAME)) {
            problem = "`" + part.ref() + "` would run a constructor on an object that exists, which goblet cannot do";
        }
        if (problem != null) {
            throw Substitution.failure(substitution.source(), problem);
        }
    }

    /** False for what is only added, and for an alias that only names its member. */
    private static boolean changesOriginal(Part part) {
        RecomputeFieldValue recompute = part.element().getAnnotation(RecomputeFieldValue.class);
        return part.role() != Role.ADDED && (part.role() != Role.ALIAS
                || part.element().isAnnotationPresent(InjectAccessors.class)
                || recompute != null && RecomputedFields.changesValue(recompute.kind()));
    }

    private void substitute(Substitution substitution, Part part, Ref original) {
        if (patchForCode(original).substitutes.put(original, classes.method(part.ref())) != null) {
            throw Substitution.failure(substitution.source(), "`" + original + "` has another substitute");
        }
    }

    /** The patch of the class in which {@code method} is about to get new code. */
    private Patch patchForCode(Ref method) {
        if (Jdk.has(method.owner())) {
            Report.changeJdkMethod(method);
        }
        return patchOf(method.owner());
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
        patchForCode(method).deleted.put(method, method + " was deleted by a substitution" + reason);
    }

    /** Finds the other classes that name a substitution, or a field with accessors. */
    private void patchUsers() {
        var words = new ArrayList<String>();
        renaming.targets.keySet().forEach(source -> words.add(Classes.internalName(source)));
        renaming.accessors.keySet().forEach(field -> words.add(field.name()));
        var candidates = new TreeSet<>(classes.names());
        renaming.accessors.keySet().stream().map(Ref::owner).filter(Jdk::has)
                .forEach(holder -> candidates.addAll(Jdk.classesBeside(holder)));
        for (String name : candidates) {
            String text = new String(classes.bytes(name), ISO_8859_1);
            if (words.stream().anyMatch(text::contains)) {
                ClassDesc type = ClassDesc.ofInternalName(name);
                if (!renaming.targets.containsKey(type) && renaming.changes(classes.model(type))) {
                    patchOf(type);
                }
            }
        }
    }

    private void write(Path folder) throws IOException {
        Path loose = folder.resolve("goblet-substituted");
        classes.write(folder.resolve("jars"), loose, Integer.MAX_VALUE);
        if (!recomputed.isEmpty()) {
            Files.write(Classes.withFolders(loose.resolve(RecomputedFields.LIST)), recomputed);
        }
    }
}

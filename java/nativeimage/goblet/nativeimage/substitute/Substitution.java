package goblet.nativeimage.substitute;

import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.AnnotateOriginal;
import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.Inject;
import com.oracle.svm.core.annotate.KeepOriginal;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import com.oracle.svm.core.annotate.TargetElement;
import goblet.nativeimage.BuildError;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.graalvm.nativeimage.Platform;
import org.graalvm.nativeimage.Platforms;

/** What the annotations of one {@code @TargetClass} ask for. */
record Substitution(Class<?> source, Class<?> target) {
    enum Role {
        /** Stands for a member of the target. */
        ALIAS,
        SUBSTITUTE,
        DELETE,
        /** Goes into the target: an injected field, or a method without an annotation, such as a lambda's body. */
        ADDED,
        /** A static field without an annotation. It stays where it is, with the initializer that sets it. */
        OWN,
    }

    /** A member of the source, and its name in the target. A source that deletes its target stands for each method. */
    record Part(Role role, AnnotatedElement element, Ref ref, String targetName) {}

    /** Null if the class's conditions do not hold. */
    static Substitution of(Class<?> source) throws ReflectiveOperationException {
        TargetClass annotation = source.getAnnotation(TargetClass.class);
        if (annotation == null || !isForThisPlatform(source.getAnnotation(Platforms.class))) {
            return null;
        }
        String name = targetName(annotation);
        if (!holds(annotation.onlyWith(), name)) {
            return null;
        }
        String nested = Arrays.stream(annotation.innerClass()).reduce(name, (outer, inner) -> outer + "$" + inner);
        try {
            return new Substitution(source, Class.forName(nested, false, source.getClassLoader()));
        } catch (ClassNotFoundException absent) {
            throw failure(source, "its target `" + nested + "` is not on the class path");
        }
    }

    static BuildError failure(Class<?> source, String cause) {
        return new BuildError("cannot apply the substitution `" + source.getName() + "`", cause,
                "check that it is meant for this version of its target, or make it conditional with `onlyWith`");
    }

    private static String targetName(TargetClass annotation) throws ReflectiveOperationException {
        if (annotation.classNameProvider() != TargetClass.NoClassNameProvider.class) {
            return instantiate(annotation.classNameProvider()).apply(annotation);
        }
        try {
            return annotation.value() == TargetClass.class ? annotation.className() : annotation.value().getName();
        } catch (TypeNotPresentException absent) {
            return absent.typeName();
        }
    }

    private static boolean isForThisPlatform(Platforms platforms) {
        return platforms == null || Arrays.stream(platforms.value()).anyMatch(Platform::includedIn);
    }

    @SuppressWarnings("unchecked")
    private static boolean holds(Class<?>[] conditions, Object subject) throws ReflectiveOperationException {
        for (Class<?> type : conditions) {
            Object test = instantiate(type);
            Predicate<Object> condition =
                    test instanceof BooleanSupplier plain ? _ -> plain.getAsBoolean() : (Predicate<Object>) test;
            if (!condition.test(subject)) {
                return false;
            }
        }
        return true;
    }

    private static <T> T instantiate(Class<T> type) throws ReflectiveOperationException {
        Constructor<T> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    static ClassDesc describe(Class<?> type) {
        return ClassDesc.ofDescriptor(type.descriptorString());
    }

    /** The members that take part, in a fixed order. */
    List<Part> parts() throws ReflectiveOperationException {
        var parts = new ArrayList<Part>();
        for (Field field : source.getDeclaredFields()) {
            Role plain = Modifier.isStatic(field.getModifiers()) ? Role.OWN : Role.ADDED;
            add(parts, field, field.getName(), field.getType().descriptorString(), plain);
        }
        for (Method method : source.getDeclaredMethods()) {
            var type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
            if (!method.isBridge()) {
                add(parts, method, method.getName(), type.descriptorString(), Role.ADDED);
            }
        }
        for (Constructor<?> constructor : source.getDeclaredConstructors()) {
            var type = MethodType.methodType(void.class, constructor.getParameterTypes());
            add(parts, constructor, ConstantDescs.INIT_NAME, type.descriptorString(), null);
        }
        parts.sort(Comparator.comparing(part -> part.ref.toString()));
        return parts;
    }

    /** {@code plain} is the member's role if it has no annotation, or null if it then has none. */
    private void add(List<Part> parts, AccessibleObject member, String name, String descriptor, Role plain)
            throws ReflectiveOperationException {
        TargetElement element = member.getAnnotation(TargetElement.class);
        if (!isForThisPlatform(member.getAnnotation(Platforms.class))
                || element != null && !holds(element.onlyWith(), target)) {
            return;
        }
        var ref = new Ref(describe(source), name, descriptor);
        Role role = annotatedRole(member);
        if (role != null) {
            parts.add(new Part(role, member, ref, element == null || element.name().isEmpty() ? name : element.name()));
        } else if (plain != null) {
            // The target, or another substitution of it, may have a member of this name.
            parts.add(new Part(plain, member, ref, name + "$" + source.getName().replace('.', '$')));
        }
    }

    private static Role annotatedRole(AccessibleObject member) {
        if (member.isAnnotationPresent(Substitute.class)) {
            return member instanceof Field ? Role.ALIAS : Role.SUBSTITUTE;
        } else if (member.isAnnotationPresent(Delete.class)) {
            return Role.DELETE;
        } else if (member.isAnnotationPresent(Inject.class)) {
            return Role.ADDED;
        }
        var aliases = List.of(Alias.class, KeepOriginal.class, AnnotateOriginal.class);
        return aliases.stream().anyMatch(member::isAnnotationPresent) ? Role.ALIAS : null;
    }
}

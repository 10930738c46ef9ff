package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;

import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.FieldTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Substitutions know no access control, but the VM does. This makes public what rewritten code could not reach, and
 * has modules export and read it.
 */
final class Visibility {
    private record MemberUse(ClassDesc user, Ref member) {}

    private final Classes classes;
    private final Set<MemberUse> uses = new HashSet<>();
    private final Set<Ref> written = new HashSet<>();
    private final Set<ClassDesc> publicClasses = new HashSet<>();
    private final Set<String> options = new TreeSet<>();

    Visibility(Classes classes) {
        this.classes = classes;
    }

    void uses(ClassDesc user, ClassDesc type) {
        if (type.isArray()) {
            uses(user, type.componentType());
        } else if (user != null && !type.isPrimitive() && !type.packageName().equals(user.packageName())) {
            ClassModel model = classes.model(type);
            if (model != null && (model.flags().flagsMask() & ACC_PUBLIC) == 0) {
                publicClasses.add(type);
            }
            connect(Jdk.moduleOf(user), Jdk.moduleOf(type), type.packageName());
        }
    }

    private void connect(Module user, Module holder, String packageName) {
        if (!user.canRead(holder)) {
            options.add("--add-reads=" + name(user) + "=" + name(holder));
        }
        if (!holder.isExported(packageName, user)) {
            options.add("--add-exports=" + name(holder) + "/" + packageName + "=" + name(user));
        }
    }

    private static String name(Module module) {
        return module.isNamed() ? module.getName() : "ALL-UNNAMED";
    }

    void uses(ClassDesc user, MethodTypeDesc type) {
        uses(user, type.returnType());
        type.parameterList().forEach(parameter -> uses(user, parameter));
    }

    void uses(ClassDesc user, Ref member) {
        if (user != null) {
            uses(user, member.owner());
            uses.add(new MemberUse(user, member));
        }
    }

    void writes(Ref field) {
        Ref declared = classes.resolve(field);
        if (declared != null) {
            written.add(declared);
        }
    }

    /** Call this last, when every class has its new members. */
    void widen() {
        var publicMembers = new HashSet<Ref>();
        for (MemberUse use : uses) {
            Ref declared = classes.resolve(use.member);
            if (declared == null || canReach(use.user, declared)) {
                continue;
            }
            // Of the JDK, no more is opened than must be. Every class inherits the methods of `Object`.
            boolean isInherited = declared.owner().equals(ConstantDescs.CD_Object)
                    || use.member.owner().equals(use.user) && (classes.flags(declared).flagsMask() & ACC_PROTECTED) != 0;
            if (classes.has(declared.owner()) || !isInherited) {
                publicMembers.add(declared);
            }
        }
        options.forEach(Report::option);
        var holders = new HashSet<>(publicClasses);
        publicMembers.forEach(member -> holders.add(member.owner()));
        written.stream()
                .filter(field -> (classes.flags(field).flagsMask() & ACC_FINAL) != 0)
                .forEach(field -> holders.add(field.owner()));
        for (ClassDesc holder : holders) {
            classes.transform(holder, (builder, element) -> {
                switch (element) {
                    case AccessFlags flags when publicClasses.contains(holder) ->
                        builder.withFlags(opened(flags, true));
                    case FieldModel field -> {
                        Ref ref = Ref.of(holder, field);
                        int flags = opened(field.flags(), publicMembers.contains(ref))
                                & ~(written.contains(ref) ? ACC_FINAL : 0);
                        builder.transformField(field, FieldTransform.dropping(AccessFlags.class::isInstance)
                                .andThen(FieldTransform.endHandler(to -> to.withFlags(flags))));
                    }
                    case MethodModel method when publicMembers.contains(Ref.of(holder, method)) ->
                        builder.transformMethod(method, MethodTransform.dropping(AccessFlags.class::isInstance)
                                .andThen(MethodTransform.endHandler(to -> to.withFlags(opened(method.flags(), true)))));
                    default -> builder.with(element);
                }
            });
        }
    }

    private boolean canReach(ClassDesc user, Ref member) {
        int flags = classes.flags(member).flagsMask();
        return (flags & ACC_PUBLIC) != 0
                || user.equals(member.owner())
                || (flags & ACC_PRIVATE) == 0 && user.packageName().equals(member.owner().packageName());
    }

    private static int opened(AccessFlags flags, boolean makePublic) {
        return makePublic ? flags.flagsMask() & ~(ACC_PRIVATE | ACC_PROTECTED) | ACC_PUBLIC : flags.flagsMask();
    }
}

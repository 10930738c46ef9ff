package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;

import goblet.nativeimage.BuildError;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.FieldModel;
import java.lang.classfile.FieldTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.HashSet;
import java.util.Set;

/** Substitutions know no access control, but the VM does. This makes public what rewritten code could not reach. */
final class Visibility {
    private record MemberUse(ClassDesc user, Ref member) {}

    private final Classes classes;
    private final Set<MemberUse> uses = new HashSet<>();
    private final Set<Ref> written = new HashSet<>();
    private final Set<ClassDesc> publicClasses = new HashSet<>();

    Visibility(Classes classes) {
        this.classes = classes;
    }

    void uses(ClassDesc user, ClassDesc type) {
        if (type.isArray()) {
            uses(user, type.componentType());
        } else if (user != null && classes.has(type) && !type.packageName().equals(user.packageName())
                && (classes.model(type).flags().flagsMask() & ACC_PUBLIC) == 0) {
            publicClasses.add(type);
        }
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
            if (classes.has(declared.owner())) {
                publicMembers.add(declared);
            } else if (classes.has(use.member.owner()) && !inheritsProtected(use.user, declared)) {
                throw closed(declared, "is out of the reach of `" + use.user.displayName() + "`");
            }
        }
        for (Ref field : written) {
            if (!classes.has(field.owner()) && (classes.flags(field).flagsMask() & ACC_FINAL) != 0) {
                throw closed(field, "is final");
            }
        }
        var holders = new HashSet<>(publicClasses);
        publicMembers.forEach(member -> holders.add(member.owner()));
        written.stream().map(Ref::owner).filter(classes::has).forEach(holders::add);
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

    private boolean inheritsProtected(ClassDesc user, Ref member) {
        return (classes.flags(member).flagsMask() & ACC_PROTECTED) != 0
                && member.equals(classes.resolve(member.in(user)));
    }

    private static BuildError closed(Ref member, String problem) {
        return new BuildError("cannot apply the substitutions",
                "an alias stands for the JDK's `" + member + "`, which " + problem,
                "use a method that the JDK offers for it, since goblet does not open the JDK's members");
    }

    private static int opened(AccessFlags flags, boolean makePublic) {
        return makePublic ? flags.flagsMask() & ~(ACC_PRIVATE | ACC_PROTECTED) | ACC_PUBLIC : flags.flagsMask();
    }
}

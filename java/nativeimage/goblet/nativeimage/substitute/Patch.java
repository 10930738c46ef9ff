package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNCHRONIZED;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CLASS_INIT_NAME;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.FieldModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The changes to one class. With none of its own, it only applies the renaming. */
final class Patch implements ClassTransform {
    private static final ClassDesc UNSUPPORTED = ClassDesc.of("java.lang.UnsupportedOperationException");

    /** By the target's member. */
    final Map<Ref, MethodModel> substitutes = new HashMap<>();
    /** With the message that a call gets. */
    final Map<Ref, String> deleted = new HashMap<>();
    final Map<Ref, MethodModel> addedMethods = new LinkedHashMap<>();
    /** With their flags. */
    final Map<Ref, Integer> addedFields = new LinkedHashMap<>();
    /** Static fields that get the value of their alias, if the class's own initializer runs in the executable. */
    final Map<Ref, Ref> copied = new LinkedHashMap<>();

    private final ClassModel model;
    private final ClassDesc home;
    private final Renaming renaming;

    Patch(ClassModel model, Renaming renaming) {
        this.model = model;
        this.home = model.thisClass().asSymbol();
        this.renaming = renaming;
    }

    /** Code that moves in may need a newer class file. */
    private int version() {
        var moved = new ArrayList<>(substitutes.values());
        moved.addAll(addedMethods.values());
        return moved.stream()
                .map(method -> method.parent().orElseThrow().majorVersion())
                .reduce(model.majorVersion(), Math::max);
    }

    @Override
    public void accept(ClassBuilder builder, ClassElement element) {
        switch (element) {
            case ClassFileVersion version when version.majorVersion() < version() -> builder.withVersion(version(), 0);
            case FieldModel field -> builder.withField(
                    field.fieldName().stringValue(), renaming.type(field.fieldTypeSymbol()), field::forEach);
            case MethodModel method -> method(builder, method);
            default -> builder.with(element);
        }
    }

    @Override
    public void atEnd(ClassBuilder builder) {
        addedFields.forEach((field, flags) -> builder.withField(
                field.name(), ClassDesc.ofDescriptor(field.descriptor()),
                flags & (ACC_STATIC | ACC_VOLATILE) | ACC_PRIVATE | ACC_SYNTHETIC));
        addedMethods.forEach((method, source) -> builder.withMethodBody(method.name(), signature(method),
                source.flags().flagsMask() & (ACC_STATIC | ACC_SYNCHRONIZED) | ACC_PRIVATE | ACC_SYNTHETIC,
                code -> move(code, source)));
        if (!copied.isEmpty()
                && model.methods().stream().noneMatch(it -> it.methodName().equalsString(CLASS_INIT_NAME))) {
            builder.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, code -> copyAliases(code).return_());
        }
    }

    private static MethodTypeDesc signature(Ref method) {
        return MethodTypeDesc.ofDescriptor(method.descriptor());
    }

    private void method(ClassBuilder builder, MethodModel method) {
        Ref ref = Ref.of(home, method);
        Consumer<CodeBuilder> body = body(ref, method);
        if (body == null && renaming.member(ref).equals(ref)) {
            builder.with(method);
            return;
        }
        int flags = method.flags().flagsMask() & ~(body == null ? 0 : ACC_ABSTRACT | ACC_NATIVE);
        if (substitutes.containsKey(ref)) {
            flags |= substitutes.get(ref).flags().flagsMask() & ACC_SYNCHRONIZED;
        }
        builder.withMethod(ref.name(), signature(renaming.member(ref)), flags, to -> {
            method.elementStream().filter(it -> !(it instanceof CodeModel || it instanceof AccessFlags)).forEach(to);
            if (body != null) {
                to.withCode(body);
            }
        });
    }

    /** Null if the method keeps its code, or its lack of any. */
    private Consumer<CodeBuilder> body(Ref ref, MethodModel method) {
        Consumer<CodeBuilder> original = code -> elements(method).forEach(it -> write(code, it, false));
        Consumer<CodeBuilder> changed = substitutes.containsKey(ref)
                ? code -> substitute(code, ref, substitutes.get(ref))
                : deleted.containsKey(ref) ? code -> refuse(code, deleted.get(ref))
                : null;
        if (method.code().isEmpty()) {
            return changed;
        } else if (changed != null) {
            return code -> Switch.betweenBodies(code, home, original, changed);
        } else if (ref.name().equals(CLASS_INIT_NAME) && !copied.isEmpty()) {
            return code -> elements(method)
                    .forEach(it -> write(it instanceof ReturnInstruction ? copyAliases(code) : code, it, false));
        }
        boolean lacksStackMaps =
                model.majorVersion() < ClassFile.JAVA_7_VERSION && version() >= ClassFile.JAVA_7_VERSION;
        Ref renamed = renaming.member(ref);
        return lacksStackMaps || !renamed.equals(ref) || elements(method).stream().anyMatch(renaming::changes)
                ? original : null;
    }

    /**
     * Without the tables of local variables, the type annotations and the stack maps, which name types and offsets. The
     * maps are computed anew.
     */
    static List<CodeElement> elements(MethodModel method) {
        return method.code().orElseThrow().elementStream()
                .filter(it -> it instanceof Instruction || it instanceof LabelTarget
                        || it instanceof ExceptionCatch || it instanceof LineNumber)
                .toList();
    }

    private void move(CodeBuilder code, MethodModel source) {
        elements(source).forEach(element -> write(code, element, true));
    }

    /** The class's own code can reach what it names, unless that is renamed. */
    private void write(CodeBuilder code, CodeElement element, boolean isMoved) {
        Consumer<CodeBuilder> replacement =
                isMoved || renaming.changes(element) ? renaming.replacement(home, element) : null;
        if (replacement == null) {
            code.with(element);
        } else {
            replacement.accept(code);
        }
    }

    /** A substitute for a constructor was compiled as a subclass of {@code Object}, or as a plain method. */
    private void substitute(CodeBuilder code, Ref original, MethodModel source) {
        if (!original.name().equals(INIT_NAME)) {
            move(code, source);
            return;
        }
        ClassDesc superclass = model.superclass().orElseThrow().asSymbol();
        if (!source.methodName().equalsString(INIT_NAME)) {
            code.aload(0).invokespecial(superclass, INIT_NAME, MTD_void);
        }
        int newObjects = 0;
        for (CodeElement element : elements(source)) {
            if (element instanceof NewObjectInstruction it && it.className().matches(ConstantDescs.CD_Object)) {
                newObjects++;
            }
            if (element instanceof InvokeInstruction call && call.owner().matches(ConstantDescs.CD_Object)
                    && call.name().equalsString(INIT_NAME) && newObjects-- == 0) {
                code.invokespecial(superclass, INIT_NAME, MTD_void);
                newObjects = 0;
            } else {
                write(code, element, true);
            }
        }
    }

    private static void refuse(CodeBuilder code, String message) {
        var constructor = MethodTypeDesc.of(ConstantDescs.CD_void, ConstantDescs.CD_String);
        code.new_(UNSUPPORTED).dup().ldc(message).invokespecial(UNSUPPORTED, INIT_NAME, constructor).athrow();
    }

    /** The build keeps the original values, and may be initializing the alias's class when it gets here. */
    private CodeBuilder copyAliases(CodeBuilder code) {
        Switch.between(code, home, _ -> {}, running -> copied.forEach((field, alias) -> running
                .getstatic(alias.owner(), alias.name(), ClassDesc.ofDescriptor(alias.descriptor()))
                .putstatic(home, field.name(), ClassDesc.ofDescriptor(field.descriptor()))));
        return code;
    }
}

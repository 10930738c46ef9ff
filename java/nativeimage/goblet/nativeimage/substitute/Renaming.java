package goblet.nativeimage.substitute;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Makes code that names a substitution name its target, and code that uses a field with accessors call those. */
final class Renaming {
    final Map<ClassDesc, ClassDesc> targets = new HashMap<>();
    /** For each member of a substitution, what it stands for. */
    final Map<Ref, Ref> members = new HashMap<>();
    /** For a field of a target, the class that has its accessors. */
    final Map<Ref, ClassDesc> accessors = new HashMap<>();

    private final Set<String> namesWithAccessors = new HashSet<>();
    private final Classes classes;
    private final Visibility visibility;

    Renaming(Classes classes, Visibility visibility) {
        this.classes = classes;
        this.visibility = visibility;
    }

    void addAccessors(Ref field, ClassDesc holder) {
        accessors.put(field, holder);
        namesWithAccessors.add(field.name());
    }

    ClassDesc type(ClassDesc type) {
        return type.isArray() ? type(type.componentType()).arrayType() : targets.getOrDefault(type, type);
    }

    MethodTypeDesc type(MethodTypeDesc type) {
        return MethodTypeDesc.of(type(type.returnType()), type.parameterList().stream().map(this::type).toList());
    }

    Ref member(Ref member) {
        String descriptor = member.isMethod()
                ? type(MethodTypeDesc.ofDescriptor(member.descriptor())).descriptorString()
                : type(ClassDesc.ofDescriptor(member.descriptor())).descriptorString();
        return members.getOrDefault(member, new Ref(type(member.owner()), member.name(), descriptor));
    }

    /** Whether the class has anything to rename. */
    boolean changes(ClassModel model) {
        ClassDesc owner = model.thisClass().asSymbol();
        var declared = Stream.concat(
                model.fields().stream().map(field -> Ref.of(owner, field)),
                model.methods().stream().map(method -> Ref.of(owner, method)));
        var code = model.methods().stream().flatMap(method -> method.code().stream()).flatMap(CodeModel::elementStream);
        return declared.anyMatch(member -> !member(member).equals(member)) || code.anyMatch(this::changes);
    }

    boolean changes(CodeElement element) {
        return replacement(null, element) != null;
    }

    /**
     * What to write in place of an element of code, or null if it can stay. What it names becomes visible to
     * {@code home}, the class that it ends up in, unless that is null.
     */
    Consumer<CodeBuilder> replacement(ClassDesc home, CodeElement element) {
        return switch (element) {
            case FieldInstruction access -> field(home, access);
            case InvokeInstruction call -> call(home, call);
            case InvokeDynamicInstruction site -> site(home, site);
            case NewObjectInstruction it -> typed(home, it.className(), CodeBuilder::new_);
            case NewReferenceArrayInstruction it -> typed(home, it.componentType(), CodeBuilder::anewarray);
            case NewMultiArrayInstruction it ->
                typed(home, it.arrayType(), (code, type) -> code.multianewarray(type, it.dimensions()));
            case TypeCheckInstruction it ->
                typed(home, it.type(),
                        it.opcode() == Opcode.CHECKCAST ? CodeBuilder::checkcast : CodeBuilder::instanceOf);
            case ExceptionCatch it when it.catchType().isPresent() -> typed(home, it.catchType().get(),
                    (code, type) -> code.exceptionCatch(it.tryStart(), it.tryEnd(), it.handler(), type));
            case ConstantInstruction.LoadConstantInstruction load -> {
                ConstantDesc value = constant(home, load.constantValue());
                yield value.equals(load.constantValue()) ? null : code -> code.loadConstant(value);
            }
            default -> null;
        };
    }

    private interface Typed {
        void write(CodeBuilder code, ClassDesc type);
    }

    private Consumer<CodeBuilder> typed(ClassDesc home, ClassEntry named, Typed instruction) {
        ClassDesc type = type(named.asSymbol());
        visibility.uses(home, type);
        return type.equals(named.asSymbol()) ? null : code -> instruction.write(code, type);
    }

    private Consumer<CodeBuilder> field(ClassDesc home, FieldInstruction access) {
        Ref named = Ref.of(access.field());
        Ref field = member(named);
        boolean writes = access.opcode() == Opcode.PUTFIELD || access.opcode() == Opcode.PUTSTATIC;
        visibility.uses(home, field);
        if (writes && !field.equals(named)) {
            visibility.writes(field);
        }
        ClassDesc type = ClassDesc.ofDescriptor(field.descriptor());
        Consumer<CodeBuilder> direct = code -> code.fieldAccess(access.opcode(), field.owner(), field.name(), type);
        Ref declared = namesWithAccessors.contains(field.name()) ? classes.resolve(field) : null;
        if (!accessors.containsKey(declared)) {
            return field.equals(named) ? null : direct;
        }
        Ref accessor = accessor(declared, writes);
        if (accessor == null) {
            // GraalVM needs no setter for a field that only initializers at build time assign.
            return direct;
        }
        visibility.uses(home, accessor);
        var signature = MethodTypeDesc.ofDescriptor(accessor.descriptor());
        return code -> Switch.between(code, home, direct, running -> {
            running.invokestatic(accessor.owner(), accessor.name(), signature);
            if (!writes && !signature.returnType().equals(type)) {
                running.checkcast(type);
            }
        });
    }

    /** It is called {@code get} or {@code set}, with or without the field's name. Null if there is none. */
    Ref accessor(Ref field, boolean writes) {
        String verb = writes ? "set" : "get";
        ClassDesc holder = accessors.get(field);
        return classes.model(holder).methods().stream()
                .filter(method -> (method.flags().flagsMask() & ClassFile.ACC_STATIC) != 0)
                .map(method -> member(Ref.of(holder, method)))
                .filter(method -> method.name().equals(verb) || method.name().equalsIgnoreCase(verb + field.name()))
                .findFirst()
                .orElse(null);
    }

    private boolean isInterface(ClassDesc type) {
        return (classes.model(type).flags().flagsMask() & ClassFile.ACC_INTERFACE) != 0;
    }

    private Consumer<CodeBuilder> call(ClassDesc home, InvokeInstruction call) {
        Ref named = Ref.of(call.method());
        Ref callee = member(named);
        visibility.uses(home, callee);
        if (callee.equals(named)) {
            return null;
        }
        boolean moved = targets.containsKey(named.owner());
        boolean onInterface = moved ? isInterface(callee.owner()) : call.isInterface();
        // A private alias may stand for a method that is overridden.
        boolean dispatches =
                moved && call.opcode() != Opcode.INVOKESTATIC && !callee.name().equals(ConstantDescs.INIT_NAME);
        Opcode opcode = !dispatches ? call.opcode() : onInterface ? Opcode.INVOKEINTERFACE : Opcode.INVOKEVIRTUAL;
        var signature = MethodTypeDesc.ofDescriptor(callee.descriptor());
        return code -> code.invoke(opcode, callee.owner(), callee.name(), signature, onInterface);
    }

    private Consumer<CodeBuilder> site(ClassDesc home, InvokeDynamicInstruction site) {
        List<ConstantDesc> arguments = site.bootstrapArgs().stream().map(it -> constant(home, it)).toList();
        MethodTypeDesc type = type(site.typeSymbol());
        visibility.uses(home, type.returnType());
        if (arguments.equals(site.bootstrapArgs()) && type.equals(site.typeSymbol())) {
            return null;
        }
        String name = site.name().stringValue();
        return code -> code.invokedynamic(
                DynamicCallSiteDesc.of(site.bootstrapMethod(), name, type, arguments.toArray(ConstantDesc[]::new)));
    }

    private ConstantDesc constant(ClassDesc home, ConstantDesc constant) {
        return switch (constant) {
            case ClassDesc named -> {
                visibility.uses(home, type(named));
                yield type(named);
            }
            case MethodTypeDesc named -> {
                visibility.uses(home, type(named));
                yield type(named);
            }
            case DirectMethodHandleDesc handle -> handle(home, handle);
            default -> constant;
        };
    }

    private DirectMethodHandleDesc handle(ClassDesc home, DirectMethodHandleDesc handle) {
        Ref member = member(new Ref(handle.owner(), handle.methodName(), handle.lookupDescriptor()));
        visibility.uses(home, member);
        if (member.isMethod()) {
            visibility.uses(home, MethodTypeDesc.ofDescriptor(member.descriptor()));
        }
        DirectMethodHandleDesc.Kind kind = handle.kind();
        if (targets.containsKey(handle.owner()) && member.isMethod()
                && kind != DirectMethodHandleDesc.Kind.CONSTRUCTOR) {
            int reference = kind.refKind == DirectMethodHandleDesc.Kind.STATIC.refKind
                    ? kind.refKind
                    : DirectMethodHandleDesc.Kind.VIRTUAL.refKind;
            boolean onInterface = isInterface(member.owner());
            kind = onInterface && reference == DirectMethodHandleDesc.Kind.VIRTUAL.refKind
                    ? DirectMethodHandleDesc.Kind.INTERFACE_VIRTUAL
                    : DirectMethodHandleDesc.Kind.valueOf(reference, onInterface);
        }
        return MethodHandleDesc.of(kind, member.owner(), member.name(), member.descriptor());
    }
}

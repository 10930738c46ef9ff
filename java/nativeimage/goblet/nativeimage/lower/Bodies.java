package goblet.nativeimage.lower;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;

import goblet.nativeimage.c.Vm;
import goblet.nativeimage.substitute.Classes;
import goblet.nativeimage.substitute.Ref;
import java.lang.classfile.Attributes;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandleInfo;
import java.lang.reflect.AccessFlag;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.graalvm.nativeimage.StackValue;
import org.graalvm.nativeimage.c.struct.SizeOf;
import org.graalvm.word.WordBase;

/** Rewrites the instructions that would notice what a word really is, and the calls that need code of their own. */
final class Bodies {
    private static final ClassDesc STACK_VALUE = Values.describe(StackValue.class);
    private static final ClassDesc CLASS = Values.describe(Class.class);

    private final Classes classes;
    private final Words words;
    private final Set<Ref> entryPoints;

    Bodies(Classes classes, Words words, List<EntryPoint> entryPoints) {
        this.classes = classes;
        this.words = words;
        this.entryPoints = entryPoints.stream().map(EntryPoint::ref).collect(Collectors.toSet());
    }

    private static boolean isStackValue(CodeElement element) {
        return element instanceof InvokeInstruction call && call.owner().asSymbol().equals(STACK_VALUE)
                && call.name().equalsString("get");
    }

    CodeTransform transform(MethodModel method) {
        var code = method.findAttribute(Attributes.code()).orElseThrow();
        int blocks = (int) code.elementStream().filter(Bodies::isStackValue).count();
        int[] locals = IntStream.range(0, blocks).map(block -> code.maxLocals() + 2 * block).toArray();
        return blocks == 0 ? this::rewrite : new Frame(locals, method.methodName().equalsString(INIT_NAME));
    }

    /** The static method that stands for {@code method}, or null. */
    private Ref redirect(Ref method, boolean isStatic) {
        boolean isOfWord = !isStatic && words.isWord(method.owner());
        Ref declared = isOfWord || isStatic && classes.has(method.owner()) ? classes.resolve(method) : null;
        if (isOfWord && declared != null && words.isWord(declared.owner())) {
            String descriptor = "(" + declared.owner().descriptorString() + declared.descriptor().substring(1);
            return new Ref(declared.owner(), declared.name() + Edits.STATIC, descriptor);
        }
        return entryPoints.contains(declared) ? declared.named(declared.name() + EntryPoint.CALL) : null;
    }

    private boolean isInterface(ClassDesc type) {
        return classes.model(type).flags().has(AccessFlag.INTERFACE);
    }

    private ConstantDesc redirect(ConstantDesc constant) {
        if (!(constant instanceof DirectMethodHandleDesc handle) || !handle.lookupDescriptor().startsWith("(")) {
            return constant;
        }
        Ref named = new Ref(handle.owner(), handle.methodName(), handle.lookupDescriptor());
        Ref target = redirect(named, handle.refKind() == MethodHandleInfo.REF_invokeStatic);
        if (target == null) {
            return constant;
        }
        var kind = DirectMethodHandleDesc.Kind.valueOf(MethodHandleInfo.REF_invokeStatic, isInterface(target.owner()));
        return MethodHandleDesc.of(kind, target.owner(), target.name(), target.descriptor());
    }

    private void rewrite(CodeBuilder code, CodeElement element) {
        switch (element) {
            case TypeCheckInstruction check ->
                code.with(TypeCheckInstruction.of(check.opcode(), erased(code, check.type())));
            case NewReferenceArrayInstruction array -> code.anewarray(erased(code, array.componentType()));
            case NewMultiArrayInstruction array ->
                code.multianewarray(erased(code, array.arrayType()), array.dimensions());
            case InvokeDynamicInstruction site -> {
                var arguments = site.bootstrapArgs().stream().map(this::redirect).toArray(ConstantDesc[]::new);
                code.invokedynamic(site.invokedynamic().asSymbol().withArgs(arguments));
            }
            case InvokeInstruction call -> {
                Ref target = redirect(Ref.of(call.method()), call.opcode() == Opcode.INVOKESTATIC);
                if (target != null) {
                    var type = MethodTypeDesc.ofDescriptor(target.descriptor());
                    code.invokestatic(target.owner(), target.name(), type, isInterface(target.owner()));
                } else if (call.opcode() == Opcode.INVOKEINTERFACE && words.isWord(call.owner().asSymbol())) {
                    code.invokevirtual(CD_Object, call.name().stringValue(), call.typeSymbol());
                } else {
                    code.with(call);
                }
            }
            default -> code.with(element);
        }
    }

    private ClassEntry erased(CodeBuilder code, ClassEntry type) {
        return code.constantPool().classEntry(words.erase(type.asSymbol()));
    }

    /** Gives each call of {@code StackValue.get} a local for its block, and frees those as the method ends. */
    private final class Frame implements CodeTransform {
        private final int[] locals;
        private final boolean isConstructor;
        private int used;
        private Label start;

        Frame(int[] locals, boolean isConstructor) {
            this.locals = locals;
            this.isConstructor = isConstructor;
        }

        @Override
        public void atStart(CodeBuilder code) {
            used = 0;
            for (int local : locals) {
                code.lconst_0().lstore(local);
            }
            start = code.newBoundLabel();
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            if (element instanceof ReturnInstruction) {
                free(code);
            }
            if (!isStackValue(element)) {
                rewrite(code, element);
                return;
            }
            List<ClassDesc> parameters = ((InvokeInstruction) element).typeSymbol().parameterList();
            if (parameters.getLast().equals(CLASS)) {
                code.invokestatic(Values.describe(SizeOf.class), "get", MethodTypeDesc.of(CD_int, CLASS));
            }
            if (parameters.size() == 1) {
                code.iconst_1();
            }
            int local = locals[used++];
            code.lload(local);
            code.invokestatic(Values.MEMORY, "stackValue", MethodTypeDesc.of(CD_long, CD_int, CD_int, CD_long));
            Values.fromC(code.dup2().lstore(local), WordBase.class);
        }

        /** No handler can cover both sides of a constructor's call of another. */
        @Override
        public void atEnd(CodeBuilder code) {
            if (!isConstructor) {
                Label handler = code.newBoundLabel();
                free(code.exceptionCatchAll(start, handler, handler));
                code.athrow();
            }
        }

        private void free(CodeBuilder code) {
            for (int local : locals) {
                code.lload(local).invokestatic(Values.describe(Vm.class), "free", MethodTypeDesc.of(CD_void, CD_long));
            }
        }
    }
}

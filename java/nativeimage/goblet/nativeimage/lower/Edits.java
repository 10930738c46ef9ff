package goblet.nativeimage.lower;

import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNTHETIC;

import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What changes in one class, apart from its method bodies. */
final class Edits {
    /** A word's method becomes a static one of this suffix, whose first parameter is the word. */
    static final String STATIC = "$word";
    static final int ADDED = ACC_PUBLIC | ACC_STATIC | ACC_SYNTHETIC;

    boolean isWord;
    /** Whether generated code of other packages uses the class. */
    boolean isPublic;

    private final Map<String, Consumer<CodeBuilder>> replaced = new HashMap<>();
    private final Map<String, Consumer<ClassBuilder>> added = new LinkedHashMap<>();

    void replace(Method method, Consumer<CodeBuilder> body) {
        replace(method.getName(), Values.typeOf(method), body);
    }

    void replace(String name, MethodTypeDesc type, Consumer<CodeBuilder> body) {
        replaced.put(name + type.descriptorString(), body);
    }

    /** Adds members, unless some were added under that key. */
    void add(String key, Consumer<ClassBuilder> members) {
        added.putIfAbsent(key, members);
    }

    void addMethod(String name, MethodTypeDesc type, Consumer<CodeBuilder> body) {
        add(name + type.descriptorString(), builder -> builder.withMethodBody(name, type, ADDED, body));
    }

    ClassTransform transform(ClassModel model, Bodies bodies) {
        ClassTransform members = (builder, element) -> {
            switch (element) {
                case AccessFlags flags when isWord || isPublic -> builder.withFlags(flags.flagsMask() | ACC_PUBLIC);
                case MethodModel method -> rewrite(builder, model.thisClass().asSymbol(), method, bodies);
                default -> builder.with(element);
            }
        };
        return members.andThen(ClassTransform.endHandler(builder -> added.values().forEach(it -> it.accept(builder))));
    }

    private void rewrite(ClassBuilder builder, ClassDesc holder, MethodModel method, Bodies bodies) {
        String name = method.methodName().stringValue();
        Consumer<CodeBuilder> body = replaced.get(name + method.methodType().stringValue());
        if (body == null && method.code().isPresent()) {
            body = code -> code.transform(method.code().get(), bodies.transform(method));
        }
        Consumer<CodeBuilder> code = body;
        if (code == null) {
            builder.with(method);
        } else if (isWord && !method.flags().has(AccessFlag.STATIC)) {
            builder.with(method);
            MethodTypeDesc type = method.methodTypeSymbol().insertParameterTypes(0, holder);
            builder.withMethodBody(name + STATIC, type, ADDED, code);
        } else {
            int flags = method.flags().flagsMask() & ~ACC_NATIVE;
            builder.withMethod(method.methodName(), method.methodType(), flags, copy -> {
                method.elementStream()
                        .filter(element -> !(element instanceof CodeModel || element instanceof AccessFlags))
                        .forEach(copy);
                copy.withCode(code);
            });
        }
    }
}

package goblet.nativeimage.lower;

import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;

import goblet.nativeimage.BuildError;
import goblet.nativeimage.c.Memory;
import goblet.nativeimage.c.Natives;
import goblet.nativeimage.c.Word;
import java.lang.annotation.Annotation;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.graalvm.nativeimage.Platform;
import org.graalvm.nativeimage.Platforms;
import org.graalvm.nativeimage.c.constant.CEnum;
import org.graalvm.word.WordBase;

/** How Java's values cross to C: a word as a {@code long}, and a constant of a {@link CEnum} as an {@code int}. */
final class Values {
    static final ClassDesc WORD = describe(Word.class);
    static final ClassDesc WORD_BASE = describe(WordBase.class);
    static final ClassDesc MEMORY = describe(Memory.class);
    static final ClassDesc NATIVES = describe(Natives.class);

    /** The methods that {@link Constants} adds to an enum. */
    static final String ENUM_TO_C = "$toC", ENUM_FROM_C = "$fromC";

    private Values() {}

    static ClassDesc describe(Class<?> type) {
        return ClassDesc.ofDescriptor(type.descriptorString());
    }

    static MethodTypeDesc typeOf(Method method) {
        List<ClassDesc> parameters = Stream.of(method.getParameterTypes()).map(Values::describe).toList();
        return MethodTypeDesc.of(describe(method.getReturnType()), parameters);
    }

    /** In an order that does not depend on the run. */
    static List<Method> methodsOf(Class<?> holder) {
        return Stream.of(holder.getDeclaredMethods()).sorted(Comparator.comparing(Method::getName)
                .thenComparing(method -> typeOf(method).descriptorString())).toList();
    }

    /** The annotation of a method or a class, or else that of the nearest class around it. */
    static <A extends Annotation> A enclosing(AnnotatedElement element, Class<A> type) {
        if (element == null || element.isAnnotationPresent(type)) {
            return element == null ? null : element.getAnnotation(type);
        }
        var outer = element instanceof Method it ? it.getDeclaringClass() : ((Class<?>) element).getEnclosingClass();
        return enclosing(outer, type);
    }

    static boolean isForThisPlatform(AnnotatedElement element) {
        Platforms platforms = enclosing(element, Platforms.class);
        return platforms == null || Stream.of(platforms.value()).anyMatch(Platform::includedIn);
    }

    static <T> T instantiate(Class<T> type) {
        try {
            var constructor = type.getDeclaredConstructor();
            constructor.setAccessible(true);
            return constructor.newInstance();
        } catch (ReflectiveOperationException failure) {
            String hint = "give it a constructor without parameters, which does not throw";
            throw BuildError.of("cannot make a `" + type.getName() + "`", failure, hint);
        }
    }

    static BuildError failure(Method method, String cause) {
        String name = method.getDeclaringClass().getName() + "." + method.getName();
        return new BuildError("cannot compile `" + name + "`", cause, "correct its declaration");
    }

    static boolean isWord(Class<?> type) {
        return WordBase.class.isAssignableFrom(type);
    }

    /** The primitive type in which {@code user} passes a value. */
    static ClassDesc inC(Class<?> type, Method user) {
        if (!type.isPrimitive() && !isWord(type) && !type.isAnnotationPresent(CEnum.class)) {
            throw failure(user, "`" + type.getTypeName() + "` is not a primitive, a word or a `@CEnum`, so C cannot "
                    + "have it; an `ObjectHandle` can stand for an object");
        }
        return type.isPrimitive() ? describe(type) : isWord(type) ? CD_long : CD_int;
    }

    static MethodTypeDesc inC(Method method) {
        List<ClassDesc> parameters = Stream.of(method.getParameterTypes()).map(type -> inC(type, method)).toList();
        return MethodTypeDesc.of(inC(method.getReturnType(), method), parameters);
    }

    static void toC(CodeBuilder code, Class<?> type) {
        if (isWord(type)) {
            code.invokestatic(WORD, "raw", MethodTypeDesc.of(CD_long, WORD_BASE));
        } else if (type.isEnum()) {
            code.invokestatic(describe(type), ENUM_TO_C, MethodTypeDesc.of(CD_long, describe(type))).l2i();
        }
    }

    static void fromC(CodeBuilder code, Class<?> type) {
        if (isWord(type)) {
            code.invokestatic(WORD, "of", MethodTypeDesc.of(WORD_BASE, CD_long));
        } else if (type.isEnum()) {
            code.invokestatic(describe(type), ENUM_FROM_C, MethodTypeDesc.of(describe(type), CD_int));
        }
    }

    /** Converts the number on the stack as C would. Any but zero is true. */
    static void convert(CodeBuilder code, TypeKind from, TypeKind to) {
        if (to == TypeKind.BOOLEAN && from != to) {
            code.conversion(from, TypeKind.LONG).lconst_0().lcmp().iconst_1().iand();
        } else {
            code.conversion(from, to);
        }
    }

    /** Takes the value of {@code type} on the stack to a number of that kind. */
    static void toNumber(CodeBuilder code, Class<?> type, TypeKind kind, Method user) {
        toC(code, type);
        convert(code, TypeKind.from(inC(type, user)), kind);
    }

    /** Returns the number on the stack as the method's result. */
    static void returnNumber(CodeBuilder code, TypeKind kind, Method method) {
        convert(code, kind, TypeKind.from(inC(method.getReturnType(), method)));
        fromC(code, method.getReturnType());
        code.return_(TypeKind.from(method.getReturnType()));
    }

    /** Pushes a parameter. A word's method has become static, so the word comes first. */
    static void load(CodeBuilder code, Method method, int index) {
        boolean hasWord = isWord(method.getDeclaringClass()) && !Modifier.isStatic(method.getModifiers());
        code.loadLocal(TypeKind.from(method.getParameterTypes()[index]), code.parameterSlot(index + (hasWord ? 1 : 0)));
    }

    static void fail(CodeBuilder code, String message) {
        ClassDesc type = describe(UnsupportedOperationException.class);
        code.new_(type).dup().ldc(message);
        code.invokespecial(type, INIT_NAME, MethodTypeDesc.of(CD_void, CD_String)).athrow();
    }
}

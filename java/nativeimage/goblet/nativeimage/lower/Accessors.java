package goblet.nativeimage.lower;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_short;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.annotation.Annotation;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.struct.CBitfield;
import org.graalvm.nativeimage.c.struct.CField;
import org.graalvm.nativeimage.c.struct.CFieldAddress;
import org.graalvm.nativeimage.c.struct.CFieldOffset;
import org.graalvm.nativeimage.c.struct.RawFieldAddress;
import org.graalvm.nativeimage.c.struct.RawFieldOffset;
import org.graalvm.nativeimage.c.struct.RawStructure;
import org.graalvm.word.LocationIdentity;
import org.graalvm.word.WordBase;

/** Writes the body of a pointer type's method that reads, writes or finds a field or an element. */
record Accessors(Layouts layouts, Method method, CodeBuilder code) {
    static boolean isOffset(Method method) {
        return method.isAnnotationPresent(CFieldOffset.class) || method.isAnnotationPresent(RawFieldOffset.class);
    }

    /** Without a last one for a {@link LocationIdentity}. */
    private static int parameterCount(Method method) {
        return (int) Stream.of(method.getParameterTypes()).filter(type -> type != LocationIdentity.class).count();
    }

    private static boolean isSetter(Method method) {
        return method.getReturnType() == void.class && parameterCount(method) > 0;
    }

    static Class<?> valueType(Method method) {
        return isSetter(method) ? method.getParameterTypes()[parameterCount(method) - 1] : method.getReturnType();
    }

    static String fieldName(Method method, String given) {
        return given.isEmpty() ? method.getName().replaceFirst("^(get|set|addressOf|offsetOf)(?=.)", "") : given;
    }

    void write() {
        Class<?> holder = method.getDeclaringClass();
        Annotation mark = Stream.of(method.getAnnotations()).filter(Accessors::namesField).findFirst().orElse(null);
        String name = fieldName(method, switch (mark) {
            case CField field -> field.value();
            case CBitfield field -> field.value();
            case CFieldAddress field -> field.value();
            case CFieldOffset field -> field.value();
            case null, default -> "";
        });
        boolean isField = mark != null;
        if (Layouts.described(holder) == null || !isField && !name.matches("read|write|addressOf")) {
            Values.fail(code, holder.getName() + "." + method.getName() + " stands for no field, element or function");
        } else if (isField && Layouts.described(holder).isAnnotationPresent(RawStructure.class)
                && layouts.field(holder, name) == null) {
            throw Values.failure(method, "there is no `@RawField` named `" + name + "`");
        } else if (isOffset(method)) {
            Values.returnNumber(code.loadConstant(layouts.offset(holder, name)), TypeKind.LONG, method);
        } else if (method.isAnnotationPresent(CFieldAddress.class) || method.isAnnotationPresent(RawFieldAddress.class)
                || !isField && name.equals("addressOf")) {
            address(isField ? layouts.offset(holder, name) : 0);
            Values.returnNumber(code, TypeKind.LONG, method);
        } else if (method.isAnnotationPresent(CBitfield.class)) {
            accessBits(layouts.bits(holder, name));
        } else {
            access(isField ? layouts.field(holder, name) : layouts.element(holder));
        }
    }

    private static boolean namesField(Annotation annotation) {
        Class<?> type = annotation.annotationType();
        return type.getPackage() == CField.class.getPackage() && type.getSimpleName().matches("(C|Raw)(Bitf|F)ield.*");
    }

    /** Pushes the address. A first parameter that is not the value is an index into an array of the whole type. */
    private void address(long offset) {
        Values.toC(code.aload(0), WordBase.class);
        if (parameterCount(method) > (isSetter(method) ? 1 : 0)) {
            number(0, TypeKind.LONG);
            code.loadConstant(layouts.size(method.getDeclaringClass())).lmul().ladd();
        }
        if (offset != 0) {
            code.loadConstant(offset).ladd();
        }
    }

    private void number(int parameter, TypeKind kind) {
        Values.load(code, method, parameter);
        Values.toNumber(code, method.getParameterTypes()[parameter], kind, method);
    }

    private void access(Layouts.Place place) {
        boolean isReal = valueType(method) == float.class || valueType(method) == double.class;
        ClassDesc stored = switch (place.size()) {
            case 1 -> CD_byte;
            case 2 -> CD_short;
            case 4 -> isReal ? CD_float : CD_int;
            case 8 -> isReal ? CD_double : CD_long;
            default -> throw Values.failure(method, "C has " + place.size() + " bytes there; use `@CFieldAddress`");
        };
        TypeKind kind = TypeKind.from(stored);
        String suffix = Character.toUpperCase(stored.displayName().charAt(0)) + stored.displayName().substring(1);
        address(place.offset());
        if (isSetter(method)) {
            number(parameterCount(method) - 1, kind);
            code.invokestatic(Values.MEMORY, "put" + suffix, MethodTypeDesc.of(CD_void, CD_long, stored)).return_();
            return;
        }
        code.invokestatic(Values.MEMORY, "get" + suffix, MethodTypeDesc.of(stored, CD_long));
        if (!place.isSigned() && !isReal && place.size() < Long.BYTES) {
            code.i2l().loadConstant((1L << Byte.SIZE * place.size()) - 1).land();
            kind = TypeKind.LONG;
        }
        Values.returnNumber(code, kind, method);
    }

    private void accessBits(Layouts.Place place) {
        address(0);
        if (isSetter(method)) {
            number(parameterCount(method) - 1, TypeKind.LONG);
            code.loadConstant(place.firstBit()).loadConstant(place.lastBit());
            code.invokestatic(Values.MEMORY, "putBits", MethodTypeDesc.of(CD_void, CD_long, CD_long, CD_int, CD_int));
            code.return_();
            return;
        }
        code.loadConstant(place.firstBit()).loadConstant(place.lastBit()).loadConstant(place.isSigned() ? 1 : 0);
        code.invokestatic(Values.MEMORY, "getBits", MethodTypeDesc.of(CD_long, CD_long, CD_int, CD_int, CD_boolean));
        Values.returnNumber(code, TypeKind.LONG, method);
    }
}

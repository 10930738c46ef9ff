package goblet.nativeimage.lower;

import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.constant.CConstant;
import org.graalvm.nativeimage.c.constant.CEnum;
import org.graalvm.nativeimage.c.constant.CEnumConstant;
import org.graalvm.nativeimage.c.constant.CEnumLookup;
import org.graalvm.nativeimage.c.constant.CEnumValue;

/** Gives the methods of one class that stand for C's constants and enums their bodies. */
final class Constants {
    private final Contexts contexts;
    private final Class<?> holder;
    private final ClassDesc type;
    private final Edits edits;

    Constants(Contexts contexts, Class<?> holder, Edits edits) {
        this.contexts = contexts;
        this.holder = holder;
        this.type = Values.describe(holder);
        this.edits = edits;
        if (holder.isAnnotationPresent(CEnum.class)) {
            edits.isPublic = true;
            edits.addMethod(Values.ENUM_TO_C, MethodTypeDesc.of(CD_long, type), contexts.guarded(holder, this::toC));
            edits.addMethod(Values.ENUM_FROM_C, MethodTypeDesc.of(type, CD_int), contexts.guarded(holder, this::fromC));
        }
    }

    void plan(Method method) {
        if (method.isAnnotationPresent(CConstant.class)) {
            edits.replace(method, contexts.guarded(holder, code -> constant(code, method)));
        } else if (method.isAnnotationPresent(CEnumValue.class)) {
            edits.replace(method, code -> {
                code.aload(0).invokestatic(type, Values.ENUM_TO_C, MethodTypeDesc.of(CD_long, type));
                Values.returnNumber(code, TypeKind.LONG, method);
            });
        } else if (method.isAnnotationPresent(CEnumLookup.class)) {
            edits.replace(method, code -> {
                Values.load(code, method, 0);
                Values.toNumber(code, method.getParameterTypes()[0], TypeKind.INT, method);
                Values.returnNumber(code, TypeKind.INT, method);
            });
        }
    }

    private void constant(CodeBuilder code, Method method) {
        String given = method.getAnnotation(CConstant.class).value();
        String name = given.isEmpty() ? method.getName().replaceFirst("^get(?=.)", "") : given;
        Class<?> result = method.getReturnType();
        Query query = contexts.of(holder);
        if (result == String.class) {
            code.ldc(new String(query.text(name), StandardCharsets.UTF_8)).areturn();
        } else if (result == byte[].class) {
            code.ldc(new String(query.text(name), StandardCharsets.ISO_8859_1)).ldc("ISO-8859-1");
            code.invokevirtual(CD_String, "getBytes", MethodTypeDesc.of(CD_byte.arrayType(), CD_String)).areturn();
        } else if (result == float.class || result == double.class) {
            Values.returnNumber(code.loadConstant(query.real(name)), TypeKind.DOUBLE, method);
        } else {
            Values.returnNumber(code.loadConstant(query.number(name)), TypeKind.LONG, method);
        }
    }

    private List<Field> members() {
        return Stream.of(holder.getDeclaredFields()).filter(Field::isEnumConstant).toList();
    }

    private long value(Field member) {
        CEnumConstant named = member.getAnnotation(CEnumConstant.class);
        return contexts.of(holder).number(named == null || named.value().isEmpty() ? member.getName() : named.value());
    }

    private void toC(CodeBuilder code) {
        for (Field member : members()) {
            code.aload(0).getstatic(type, member.getName(), type);
            code.ifThen(Opcode.IF_ACMPEQ, same -> same.loadConstant(value(member)).lreturn());
        }
        code.aconst_null().athrow();
    }

    private void fromC(CodeBuilder code) {
        for (Field member : members()) {
            CEnumConstant named = member.getAnnotation(CEnumConstant.class);
            if (named == null || named.includeInLookup()) {
                code.iload(0).loadConstant((int) value(member));
                code.ifThen(Opcode.IF_ICMPEQ, same -> same.getstatic(type, member.getName(), type).areturn());
            }
        }
        code.aconst_null().areturn();
    }
}

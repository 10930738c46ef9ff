package goblet.nativeimage.substitute;

import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.constant.ClassDesc;

/** A field or a method, as code names it. */
public record Ref(ClassDesc owner, String name, String descriptor) {
    public static Ref of(MemberRefEntry entry) {
        return new Ref(entry.owner().asSymbol(), entry.name().stringValue(), entry.type().stringValue());
    }

    static Ref of(ClassDesc owner, FieldModel field) {
        return new Ref(owner, field.fieldName().stringValue(), field.fieldType().stringValue());
    }

    static Ref of(ClassDesc owner, MethodModel method) {
        return new Ref(owner, method.methodName().stringValue(), method.methodType().stringValue());
    }

    boolean isMethod() {
        return descriptor.startsWith("(");
    }

    Ref in(ClassDesc other) {
        return new Ref(other, name, descriptor);
    }

    public Ref named(String other) {
        return new Ref(owner, other, descriptor);
    }

    @Override
    public String toString() {
        return Classes.internalName(owner).replace('/', '.') + "." + name + (isMethod() ? descriptor : "");
    }
}

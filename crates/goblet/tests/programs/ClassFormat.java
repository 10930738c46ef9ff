import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.util.*;
import java.util.function.*;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** Attributes and names that no compiler writes: each is refused, or means, what it does on {@code java}. */
public class ClassFormat {
    /** An attribute of 16-bit words. A string stands for the index of its text, and a descriptor for that of its class. */
    static final class Raw extends CustomAttribute<Raw> {
        Raw(String name, Object... words) {
            super(new AttributeMapper<>() {
                public String name() { return name; }
                public boolean allowMultiple() { return true; }
                public AttributeStability stability() { return AttributeStability.STATELESS; }
                public Raw readAttribute(AttributedElement in, ClassReader reader, int position) { throw new UnsupportedOperationException(); }

                public void writeAttribute(BufWriter out, Raw attribute) {
                    out.writeIndex(out.constantPool().utf8Entry(name));
                    out.writeInt(2 * words.length);
                    for (Object word : words) {
                        out.writeU2(switch (word) {
                            case String text -> out.constantPool().utf8Entry(text).index();
                            case ClassDesc type -> out.constantPool().classEntry(type).index();
                            default -> (Integer) word;
                        });
                    }
                }
            });
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static int count;

    static void check(String what, int version, boolean onClassPath, Consumer<ClassBuilder> body) {
        ClassDesc name = ClassDesc.of("Made" + (onClassPath ? ++count : ""));
        byte[] bytes = ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(name, type -> body.accept(type.withVersion(version, 0)));
        String outcome;
        try {
            Class<?> type = onClassPath ? MethodHandles.lookup().defineClass(bytes) : new Loader().define(bytes);
            outcome = "class " + type.getModifiers() + (type.isSealed() ? " sealed" : "") + (type.isAnonymousClass() ? " anonymous" : "");
            for (var field : type.getDeclaredFields()) outcome += ", field " + field.getName() + " " + field.getModifiers();
            for (var method : type.getDeclaredMethods()) outcome += ", method " + method.getName() + " " + method.getModifiers();
        } catch (LinkageError | IllegalAccessException e) { outcome = e.toString(); }
        System.out.println(what + ", version " + version + ": " + outcome);
    }

    static void check(String what, Consumer<ClassBuilder> body) {
        for (int version : new int[] {48, 69}) check(what, version, false, body);
    }

    static void inClass(String what, Raw... attributes) { check(what + " in a class", type -> List.of(attributes).forEach(type::with)); }

    static void inField(String what, Raw... attributes) {
        check(what + " in a field", type -> type.withField("f", CD_int, field -> List.of(attributes).forEach(field.withFlags(ACC_STATIC)::with)));
    }

    static void inMethod(String what, Raw... attributes) {
        check(what + " in a method", type -> type.withMethod("m", MTD_void, ACC_NATIVE, method -> List.of(attributes).forEach(method::with)));
    }

    /** The code has 4 bytes and 2 locals. */
    static void inCode(String what, Raw... attributes) {
        check(what, type -> type.withMethodBody("m", MethodTypeDesc.of(CD_void, CD_int), 0,
            code -> List.of(attributes).forEach(code.bipush(9).pop().return_()::with)));
    }

    static void anywhere(String what, Raw... attributes) {
        inClass(what, attributes);
        inField(what, attributes);
        inMethod(what, attributes);
    }

    public static void main(String[] args) {
        Raw local = new Raw("LocalVariableTable", 1, 0, 4, "x", "I", 1), generic = new Raw("LocalVariableTypeTable", 1, 0, 4, "x", "TT;", 1);
        inCode("a local and its type", generic, local);
        inCode("a type alone", generic);
        inCode("a type and no locals", generic, new Raw("LocalVariableTable", 0));
        inCode("a local twice", local, local);
        inCode("a type twice", local, generic, generic);
        for (String table : List.of("LocalVariableTable", "LocalVariableTypeTable")) {
            Object[][] rows = {{0, 4, "y", "I", 1}, {0, 2, "x", "I", 1}, {4, 0, "x", "I", 1}, {0, 5, "x", "I", 1}, {1, 3, "x", "I", 1}, {0, 4, "x", "I", 2},
                {0, 4, "x", "J", 1}, {0, 4, "x;", "I", 1}, {0, 4, "x", "?", 0}, {0, 4, 0, "I", 1}, {0, 4, "x", 0, 1}};
            for (Object[] row : rows) inCode(table + Arrays.toString(row), local, new Raw(table, 1, row[0], row[1], row[2], row[3], row[4]));
            inCode("short " + table, new Raw(table, 1));
            inCode("long " + table, new Raw(table, 0, 0));
        }

        for (String name : List.of("Synthetic", "Deprecated")) {
            anywhere(name, new Raw(name));
            anywhere(name + " with contents", new Raw(name, 0));
        }
        for (String sort : List.of("Visible", "Invisible")) {
            for (String name : List.of("Runtime" + sort + "Annotations", "Runtime" + sort + "TypeAnnotations", "Runtime" + sort + "ParameterAnnotations")) {
                anywhere("two " + name, new Raw(name, 0), new Raw(name, 0));
            }
        }
        for (String name : List.of("Signature", "SourceFile", "NestHost", "ConstantValue")) anywhere(name + " of zero", new Raw(name, 0));
        inClass("no permitted subclasses", new Raw("PermittedSubclasses", 0));
        inClass("a host and no members", new Raw("NestHost", CD_String), new Raw("NestMembers", 0));
        ClassDesc inner = ClassDesc.of("Inner");
        inClass("an inner class twice", new Raw("InnerClasses", 2, inner, CD_String, "n", 0, inner, CD_String, "n", 0));
        inClass("an inner class in two ways", new Raw("InnerClasses", 2, inner, CD_String, "n", 0, inner, CD_String, "n", 1));

        ClassDesc made = ClassDesc.of("Made");
        inClass("itself as a member", new Raw("InnerClasses", 1, made, inner, "Made", ACC_STATIC));
        inClass("itself in two ways", new Raw("InnerClasses", 2, made, inner, "Made", ACC_STATIC, made, CD_String, "Made", ACC_STATIC));
        inClass("itself in its member", new Raw("InnerClasses", 2, made, inner, "Made", ACC_STATIC, inner, made, "Inner", 0));
        inClass("an inner module", new Raw("InnerClasses", 1, inner, made, "Inner", ACC_MODULE));
        inClass("an enclosing class alone", new Raw("EnclosingMethod", CD_String, 0));
        inClass("an enclosing class", new Raw("EnclosingMethod", CD_String, 0), new Raw("InnerClasses", 0));
        byte[] dynamic = ClassFile.of().build(made, type -> type.withMethodBody("m", MTD_void, 0, code ->
            code.invokedynamic(DynamicCallSiteDesc.of(BSM_INVOKE, MTD_void)).sipush(0x7777).return_()));
        dynamic[new String(dynamic, java.nio.charset.StandardCharsets.ISO_8859_1).indexOf("\0\0\u0011ww")] = 1;
        try {
            new Loader().define(dynamic).getDeclaredMethods();
        } catch (VerifyError e) { System.out.println(e.getMessage().lines().findFirst().get()); }

        for (String name : List.of("a-b", "1a", "$_1", "\u00e9", "a.b", "a;", "a/b", "<a>", "")) {
            for (boolean onClassPath : new boolean[] {false, true}) {
                for (int version : new int[] {48, 49}) {
                    String what = " " + name + (onClassPath ? " on the class path" : "");
                    check("field" + what, version, onClassPath, type -> type.withField(name, CD_int, 0));
                    check("method" + what, version, onClassPath, type -> type.withMethod(name, MTD_void, ACC_NATIVE, method -> { }));
                    check("class" + what, version, onClassPath, type -> type.constantPool().classEntry(type.constantPool().utf8Entry(name)));
                }
            }
        }
    }
}

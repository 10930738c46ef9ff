import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Bad code is refused when its class is linked, and verifying loads only the classes that it must. */
public class Verification extends ClassLoader {
    static final ClassDesc ABSENT = ClassDesc.of("Absent");
    final TreeSet<String> asked = new TreeSet<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        asked.add(name);
        return super.loadClass(name, resolve);
    }

    static byte[] subject(int version, ClassDesc result, ClassDesc parameter, Consumer<CodeBuilder> code) {
        return ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("Subject"), type -> type
                .withVersion(version, 0)
                .withMethodBody("run", MethodTypeDesc.of(result, parameter), ClassFile.ACC_STATIC, code));
    }

    static void link(String title, byte[] bytes) throws Exception {
        var loader = new Verification();
        String outcome = "linked";
        try {
            loader.defineClass("Subject", bytes, 0, bytes.length);
            Class.forName("Subject", true, loader);
        } catch (LinkageError error) {
            outcome = error.toString().lines().findFirst().get();
        }
        System.out.println(title + ": " + outcome + " " + loader.asked);
    }

    public static void main(String[] args) throws Exception {
        Consumer<CodeBuilder> identity = code -> code.aload(0).areturn();
        link("same name", subject(69, ABSENT, ABSENT, identity));
        link("to Object", subject(69, CD_Object, ABSENT, identity));
        link("to an interface", subject(69, CD_List, ABSENT, identity));
        link("to a class", subject(69, CD_Number, ABSENT, identity));
        link("subclass", subject(69, CD_Number.arrayType(), CD_Long.arrayType(), identity));
        link("unrelated", subject(69, CD_Number, CD_String, identity));
        link("forged reference", subject(69, CD_Object, CD_int, identity));
        link("no end", subject(69, CD_void, CD_int, code -> code.nop()));
        link("protected", subject(69, CD_Object, CD_String,
                code -> code.aload(0).invokevirtual(CD_Object, "clone", MethodTypeDesc.of(CD_Object)).areturn()));
        link("unconstructed", subject(69, CD_Object, CD_int, code -> code.new_(CD_Object).areturn()));
        for (int version = 49; version <= 51; version++) {
            link("no stack map in " + version, subject(version, CD_void, CD_int,
                    code -> code.iload(0).ifThen(CodeBuilder::nop).return_()));
        }
        byte[] good = subject(69, ABSENT, ABSENT, identity);
        link("cut", java.util.Arrays.copyOf(good, good.length - 1));
        link("extended", java.util.Arrays.copyOf(good, good.length + 1));
        link("too new", subject(70, ABSENT, ABSENT, identity));
    }
}

package goblet.nativeimage.substitute;

import static java.lang.constant.ConstantDescs.CD_Class;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;

import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Label;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Code that has moved into the JDK names classes that the JDK's loaders cannot find. This lists them, and the builder
 * enters each in the loader's table, as if the loader had delegated to its child.
 */
final class Lending {
    private static final Pattern IN_DESCRIPTOR = Pattern.compile("L([^;<.]+);");
    private static final ClassDesc VERIFY_ACCESS = ClassDesc.of("sun.invoke.util.VerifyAccess");
    private static final ClassDesc BOOT_LOADER = ClassDesc.of("jdk.internal.loader.BootLoader");
    private static final MethodTypeDesc GET_LOADER = MethodTypeDesc.of(ClassDesc.of("java.lang.ClassLoader"));

    private Lending() {}

    /** Call this when every class has its new code. */
    static void arrange(Classes classes) {
        boolean bootLinksToLent = false;
        for (ClassDesc user : classes.changedInJdk()) {
            for (String name : namedBy(classes, user)) {
                if (depth(classes, name) > depth(Jdk.moduleOf(user))) {
                    Report.lend(Classes.internalName(user), name);
                    bootLinksToLent |= depth(Jdk.moduleOf(user)) == 0;
                }
            }
        }
        if (bootLinksToLent) {
            classes.transform(VERIFY_ACCESS, ClassTransform.transformingMethodBodies(
                    method -> method.methodName().equalsString("ensureTypeVisible")
                            && method.methodTypeSymbol().equals(MethodTypeDesc.of(CD_boolean, CD_Class, CD_Class)),
                    new AskTheBootLoader()));
        }
    }

    /** Internal names, and some parts of strings that only look like them. */
    private static Set<String> namedBy(Classes classes, ClassDesc user) {
        var names = new TreeSet<String>();
        for (PoolEntry entry : classes.model(user).constantPool()) {
            switch (entry) {
                case ClassEntry type -> names.add(type.asInternalName());
                case Utf8Entry text ->
                    IN_DESCRIPTOR.matcher(text.stringValue()).results().forEach(match -> names.add(match.group(1)));
                default -> {}
            }
        }
        return names;
    }

    /** How far the loader of a class is from the boot loader. Zero if there is no such class. */
    private static int depth(Classes classes, String name) {
        boolean exists = classes.names().contains(name)
                || Jdk.hasPackage(Classes.packageOf(name))
                        && ClassLoader.getSystemResource(name + Classes.SUFFIX) != null;
        return exists ? depth(Jdk.moduleOf(ClassDesc.ofInternalName(name))) : 0;
    }

    private static int depth(Module module) {
        int depth = 0;
        for (ClassLoader loader = module.getClassLoader(); loader != null; loader = loader.getParent()) {
            depth++;
        }
        return depth;
    }

    /**
     * Method handles take it for granted that the boot loader sees no other loader's classes, so a lambda with a lent
     * class in its signature would not link. This makes {@code ensureTypeVisible(type, user)} ask.
     */
    private static final class AskTheBootLoader implements CodeTransform {
        @Override
        public void atStart(CodeBuilder code) {
            Label again = code.newBoundLabel(), element = code.newLabel(), original = code.newLabel();
            code.aload(0).invokevirtual(CD_Class, "isArray", MethodTypeDesc.of(CD_boolean)).ifeq(element)
                    .aload(0).invokevirtual(CD_Class, "getComponentType", MethodTypeDesc.of(CD_Class)).astore(0)
                    .goto_(again)
                    .labelBinding(element)
                    .aload(1).invokevirtual(CD_Class, "getClassLoader", GET_LOADER).ifnonnull(original)
                    .aload(0).invokevirtual(CD_Class, "getClassLoader", GET_LOADER).ifnull(original)
                    .aload(0).invokevirtual(CD_Class, "getName", MethodTypeDesc.of(CD_String))
                    .invokestatic(BOOT_LOADER, "loadClassOrNull", MethodTypeDesc.of(CD_Class, CD_String))
                    .aload(0).if_acmpne(original)
                    .iconst_1().ireturn()
                    .labelBinding(original);
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            code.with(element);
        }
    }
}

import java.lang.classfile.*;
import java.lang.classfile.attribute.*;
import java.lang.constant.*;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.function.*;
import java.util.stream.Stream;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** A class or interface that is being made up. Its methods return {@code -1 - index}, which no identity hash is. */
final class Shape {
    static final ClassDesc SHARED = ClassDesc.of(Hierarchy.SHARED);
    static final MethodTypeDesc PROBE = MethodTypeDesc.of(CD_Object, CD_Object);

    int index, loader, version, flags;
    String name;
    Shape superclass, nestHost;
    boolean hasInitializer, initializerFails;
    final List<Shape> interfaces = new ArrayList<>(), nestMembers = new ArrayList<>();
    /** The flags of each method and field, by its name. */
    final Map<String, Integer> methods = new TreeMap<>(), fields = new TreeMap<>();
    final Map<String, Consumer<CodeBuilder>> probes = new TreeMap<>();

    static MethodTypeDesc methodType(String name) {
        return name.equals("n") ? MethodTypeDesc.of(CD_int, SHARED) : MethodTypeDesc.of(CD_int);
    }

    static ClassDesc fieldType(String name) { return name.equals("g") ? SHARED : CD_int; }

    ClassDesc desc() { return ClassDesc.of(name); }

    boolean has(int flag) { return (flags & flag) != 0; }

    boolean isInterface() { return has(ACC_INTERFACE); }

    boolean isPackageOf(Shape other) { return loader == other.loader && desc().packageName().equals(other.desc().packageName()); }

    /** This type too, and some more than once. */
    Stream<Shape> supertypes() {
        return Stream.concat(Stream.of(this), Stream.concat(Stream.ofNullable(superclass), interfaces.stream()).flatMap(Shape::supertypes));
    }

    boolean isSubtypeOf(Shape other) { return supertypes().anyMatch(it -> it == other); }

    boolean hasProtected(String member) {
        return supertypes().anyMatch(it -> (it.methods.getOrDefault(member, it.fields.getOrDefault(member, 0)) & ACC_PROTECTED) != 0);
    }

    /**
     * Whether `java` may miscount the slots of the virtual table, and then crash here or in a subclass. For an old class
     * it looks at the nearest inherited method alone, and for any it overlooks an interface's behind a package-private one.
     */
    boolean confusesJava() {
        return methods.keySet().stream().anyMatch(name -> {
            List<Shape> declarers = supertypes().skip(1).filter(it -> it.methods.containsKey(name)).toList();
            List<Shape> classes = declarers.stream().filter(it -> !it.isInterface()).toList();
            Predicate<Shape> isVirtual = it -> (it.methods.get(name) & (ACC_PRIVATE | ACC_STATIC)) == 0;
            Predicate<Shape> isNarrow = it -> (it.methods.get(name) & (ACC_PUBLIC | ACC_PROTECTED)) == 0;
            Predicate<Shape> isForeign = isVirtual.and(isNarrow).and(it -> !isPackageOf(it));
            boolean hasInterface = classes.size() < declarers.size();
            if (version >= 51) return hasInterface && classes.stream().anyMatch(isForeign) && classes.stream().filter(isVirtual).allMatch(isForeign);
            if (classes.isEmpty()) return false;
            return !isVirtual.test(classes.getFirst())
                || (isForeign.test(classes.getFirst()) && (hasInterface || classes.stream().anyMatch(isNarrow.and(this::isPackageOf))));
        });
    }

    byte[] bytes() {
        ClassDesc parent = superclass == null ? CD_Object : superclass.desc();
        return ClassFile.of(StackMapsOption.DROP_STACK_MAPS).build(desc(), type -> {
            type.withVersion(version, 0).withFlags(flags).withSuperclass(parent).withInterfaceSymbols(interfaces.stream().map(Shape::desc).toList());
            if (nestHost != null) type.with(NestHostAttribute.of(nestHost.desc()));
            if (!nestMembers.isEmpty()) type.with(NestMembersAttribute.ofSymbols(nestMembers.stream().map(Shape::desc).toList()));
            fields.forEach((field, access) -> type.withField(field, fieldType(field), access));
            methods.forEach((method, access) -> type.withMethod(method, methodType(method), access, body -> {
                if ((access & ACC_ABSTRACT) == 0) body.withCode(code -> code.loadConstant(-1 - index).ireturn());
            }));
            probes.forEach((probe, code) -> type.withMethodBody(probe, PROBE, ACC_PUBLIC | ACC_STATIC, code));
            if (!isInterface()) {
                type.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, code -> {
                    code.aload(0).invokespecial(parent, INIT_NAME, MTD_void);
                    if ((fields.getOrDefault("f", ACC_STATIC) & ACC_STATIC) == 0) code.aload(0).loadConstant(-1 - index).putfield(desc(), "f", CD_int);
                    code.return_();
                });
            }
            if (hasInitializer) {
                type.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC, code -> {
                    code.loadConstant(index).invokestatic(ClassDesc.of("Runner"), "initializing", MethodTypeDesc.of(CD_void, CD_int));
                    if ((fields.getOrDefault("f", 0) & ACC_STATIC) != 0) code.loadConstant(-1 - index).putstatic(desc(), "f", CD_int);
                    if (initializerFails) code.iconst_1().iconst_0().idiv().pop();
                    code.return_();
                });
            }
        });
    }

    @Override public String toString() { return "T" + index; }

    String describe() {
        StringBuilder text = new StringBuilder("%s %s v%d loader %d".formatted(Modifier.toString(flags & ~ACC_SUPER), name, version, loader));
        if (superclass != null) text.append(" extends ").append(superclass);
        if (!interfaces.isEmpty()) text.append(" implements ").append(interfaces);
        if (nestHost != null) text.append(" host ").append(nestHost);
        if (!nestMembers.isEmpty()) text.append(" members ").append(nestMembers);
        for (var members : List.of(methods, fields)) members.forEach((member, access) -> text.append("; " + Modifier.toString(access) + " " + member));
        return text.toString();
    }
}

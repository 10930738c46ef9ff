import java.io.*;
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.constant.DirectMethodHandleDesc.Kind;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/**
 * Makes up class hierarchies such as separate compilation could leave behind. Most choices are legal, so that the
 * rare illegal one is reached.
 *
 * <p>{@code Generator FROM TO FOLDER} writes {@code hierarchies.bin} for {@link Runner} and {@code hierarchies.txt} for
 * people. With a further argument, each hierarchy has one loader, and the classes are also written as files.
 */
public final class Generator {
    private static final List<Integer> VERSIONS = List.of(48, 49, 50, 50, 51, 52, 52, 53, 55, 55, 61, 69, 69, 69);
    private static final List<Integer> VISIBILITIES = List.of(ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC, ACC_PROTECTED, 0, 0, ACC_PRIVATE);
    private static final List<String> METHODS = List.of("m", "m", "m", "m", "m", "m", "n", "n", "hashCode");
    private static final int PROBES = 16;

    private final Random random;
    private final int seed, loaders;
    private final List<Shape> shapes = new ArrayList<>();
    /** Whether each method constant is used by `invokespecial`. */
    private final Map<String, Boolean> specialConstants = new HashMap<>();
    /** How often a type is an interface, and how often a member is plainly public. Each hierarchy has its own. */
    private final int interfaceShare, publicShare;

    private Generator(int seed, boolean hasOneLoader) {
        this.seed = seed;
        random = new Random(new SplittableRandom(seed).nextLong());
        loaders = hasOneLoader ? 1 : pick(List.of(1, 1, 2, 3));
        interfaceShare = pick(List.of(0, 30, 45, 60));
        publicShare = pick(List.of(0, 0, 60));
    }

    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[2]);
        boolean asFiles = args.length > 3;
        List<Shape> all = new ArrayList<>();
        try (var out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(folder.resolve("hierarchies.bin"))));
             var text = new PrintWriter(Files.newBufferedWriter(folder.resolve("hierarchies.txt")))) {
            for (int seed = Integer.parseInt(args[0]); seed < Integer.parseInt(args[1]); seed++) {
                Generator generator = new Generator(seed, asFiles);
                generator.hierarchy().write(out);
                for (Shape shape : generator.shapes) text.println(shape.describe());
                if (asFiles) all.addAll(generator.shapes);
            }
        }
        write(folder, "Shared", ClassFile.of().build(Shape.SHARED, type -> type.withFlags(ACC_PUBLIC)), "gen");
        for (Shape shape : all) write(folder, shape.desc().displayName(), shape.bytes(), shape.desc().packageName());
        if (asFiles) write(folder, "Launcher", launcher(all), "");
    }

    private static void write(Path folder, String name, byte[] bytes, String packageName) throws IOException {
        Files.write(Files.createDirectories(folder.resolve(packageName.replace('.', '/'))).resolve(name + ".class"), bytes);
    }

    /** A main class that seems to call each probe and constructor after the runner, which exits. So a build compiles them. */
    private static byte[] launcher(List<Shape> shapes) {
        MethodTypeDesc main = MethodTypeDesc.of(CD_void, CD_String.arrayType());
        return ClassFile.of().build(ClassDesc.of("Launcher"), type -> type.withMethodBody("main", main, ACC_PUBLIC | ACC_STATIC, code -> {
            code.aload(0).invokestatic(ClassDesc.of("Runner"), "main", main);
            for (Shape shape : shapes) {
                if (!shape.has(ACC_ABSTRACT)) code.new_(shape.desc()).invokespecial(shape.desc(), INIT_NAME, MTD_void);
                for (String probe : shape.probes.keySet()) code.aconst_null().invokestatic(shape.desc(), probe, Shape.PROBE, shape.isInterface()).pop();
            }
            code.return_();
        }));
    }

    private boolean chance(int percent) { return random.nextInt(100) < percent; }

    private <T> T pick(List<T> choices) { return choices.get(random.nextInt(choices.size())); }

    /** A type that fits, or null. */
    private Shape find(Predicate<Shape> fits) {
        List<Shape> fitting = shapes.stream().filter(fits).toList();
        return fitting.isEmpty() ? null : pick(fitting);
    }

    /** A type that fits, with this chance and if there is one. Otherwise any. */
    private Shape prefer(int percent, Predicate<Shape> fits) {
        Shape found = chance(percent) ? find(fits) : null;
        return found != null ? found : pick(shapes);
    }

    private Hierarchy hierarchy() {
        for (int count = random.nextInt(4, 10); shapes.size() < count; ) shapes.add(shape(shapes.size() == count - 1));
        List<Hierarchy.Probe> probes = new ArrayList<>();
        while (probes.size() < PROBES) probes.add(probe("p" + probes.size()));
        int[] sharedFrom = new int[loaders];
        Arrays.setAll(sharedFrom, loader -> chance(50) ? loader : 0);
        return new Hierarchy(seed, shapes.stream().map(it -> new Hierarchy.Type(it.name, it.loader, it.bytes())).toList(), sharedFrom, probes);
    }

    private Shape shape(boolean isLast) {
        Shape shape = new Shape();
        shape.index = shapes.size();
        shape.name = "gen.s" + seed + pick(List.of("a", "a", "b")) + "." + shape;
        shape.loader = random.nextInt(loaders);
        shape.flags = chance(92) ? ACC_PUBLIC : 0;
        if (!isLast && chance(shape.index < 3 ? interfaceShare * 3 / 2 : interfaceShare / 2)) shape.flags |= ACC_INTERFACE | ACC_ABSTRACT;
        else shape.flags |= (chance(90) ? ACC_SUPER : 0) | (!isLast && chance(15) ? ACC_ABSTRACT : chance(8) ? ACC_FINAL : 0);
        shape.version = shape.isInterface() && chance(70) ? pick(List.of(52, 55, 69)) : pick(VERSIONS);
        shape.hasInitializer = chance(60);
        shape.initializerFails = chance(2);
        addSupertypes(shape);
        addMembers(shape);
        if (shape.confusesJava()) shape.version = Math.max(shape.version, 51);
        // A final method needs no slot.
        if (shape.confusesJava()) shape.methods.replaceAll((name, flags) -> flags & ~ACC_ABSTRACT | ACC_FINAL);
        Shape host = shape.version < 55 || chance(40) ? null : find(it -> it.nestHost == null && (it.isPackageOf(shape) || chance(10)));
        shape.nestHost = host;
        if (host != null && chance(85)) host.nestMembers.add(shape);
        return shape;
    }

    private void addSupertypes(Shape shape) {
        Predicate<Shape> isOpen = it -> (!it.has(ACC_FINAL) && (it.has(ACC_PUBLIC) || it.isPackageOf(shape))) || chance(4);
        for (Shape other : shapes) {
            if (!isOpen.test(other)) continue;
            boolean isInterface = other.isInterface() != (random.nextInt(400) == 0);
            if (isInterface && chance(40)) shape.interfaces.add(random.nextInt(shape.interfaces.size() + 1), other);
            if (!isInterface && !shape.isInterface() && chance(75)) shape.superclass = other;
        }
    }

    private void addMembers(Shape shape) {
        for (String name : List.of("m", "n", "hashCode")) {
            // `java` mishandles a static method where the interfaces give no single default: if the class declares it, the
            // outcome depends on addresses, and if only superclasses have either, the stack overflows.
            List<Shape> sources = shape.supertypes().filter(it -> it.isInterface() && it.methods.containsKey(name)).distinct().toList();
            boolean mayBeStatic = sources.isEmpty() || (sources.size() == 1 && sources.getFirst().methods.get(name) == ACC_PUBLIC);
            boolean isNeeded = !mayBeStatic && shape.interfaces.stream().flatMap(Shape::supertypes).noneMatch(it -> (it.methods.getOrDefault(name, 0) & (ACC_PUBLIC | ACC_STATIC)) == ACC_PUBLIC)
                && shape.supertypes().anyMatch(it -> !it.isInterface() && (it.methods.getOrDefault(name, 0) & ACC_STATIC) != 0);
            if (!isNeeded && !chance(name.equals("m") ? 60 : name.equals("n") ? 40 : 12)) continue;
            // `java` lets an interface call reach a hidden `hashCode` only once another receiver has linked the call.
            boolean isPlain = name.equals("hashCode") || chance(publicShare);
            int flags;
            if (shape.isInterface()) {
                flags = shape.version < 52 || chance(35) ? ACC_PUBLIC | ACC_ABSTRACT
                    : isPlain || chance(70) ? ACC_PUBLIC : pick(List.of(ACC_PRIVATE, ACC_PUBLIC | ACC_STATIC, ACC_PRIVATE | ACC_STATIC));
            } else {
                flags = isPlain ? ACC_PUBLIC : pick(VISIBILITIES) | (mayBeStatic && chance(14) ? ACC_STATIC : 0);
                // While it links a call of a final method, `java` refuses an abstract one below that does not override it.
                boolean isBelowFinal = shape.supertypes().anyMatch(it -> (it.methods.getOrDefault(name, 0) & ACC_FINAL) != 0);
                if ((flags & (ACC_PRIVATE | ACC_STATIC)) == 0 && !isBelowFinal && chance(12)) flags |= ACC_ABSTRACT;
                else if (chance((flags & (ACC_PUBLIC | ACC_PROTECTED)) == 0 ? 12 : 3)) flags |= ACC_FINAL;
            }
            shape.methods.put(name, flags);
        }
        for (String name : List.of("f", "g")) {
            if (!chance(name.equals("f") ? 50 : 20)) continue;
            shape.fields.put(name, shape.isInterface() ? ACC_PUBLIC | ACC_STATIC | ACC_FINAL
                : pick(VISIBILITIES) | (chance(40) ? ACC_STATIC : 0) | (chance(40) ? ACC_FINAL : 0));
        }
    }

    private Hierarchy.Probe probe(String name) {
        Shape caller = find(it -> !it.isInterface() || it.version >= 52);
        int sort = random.nextInt(100);
        if (sort < 62) return call(name, caller);
        if (sort < 80) return access(name, caller);
        if (sort < 87) return classUse(name, caller);
        Hierarchy.Route route = pick(List.of(Hierarchy.Route.values()).subList(1, 5));
        boolean isSpecial = route == Hierarchy.Route.FIND_SPECIAL;
        Shape named = prefer(isSpecial ? 95 : 30, caller::isSubtypeOf);
        String member = pick(METHODS), description = caller + ": " + route + " " + named + "." + member;
        int[] receivers = route == Hierarchy.Route.FIND_STATIC ? new int[] {Hierarchy.NULL} : receivers(isSpecial ? caller : named, true);
        return new Hierarchy.Probe(route, caller.index, named.index, member, "", description, receivers);
    }

    private int[] receivers(Shape type, boolean allowsStrangers) {
        Set<Integer> chosen = new LinkedHashSet<>();
        for (int i = 0; i < 4; i++) {
            boolean isStranger = allowsStrangers && chance(type.isInterface() ? 20 : 3);
            Shape shape = find(it -> !it.has(ACC_ABSTRACT) && (isStranger || it.isSubtypeOf(type)));
            chosen.add(isStranger && chance(25) ? Hierarchy.STRING : shape == null || chance(4) ? Hierarchy.NULL : shape.index);
        }
        return chosen.stream().mapToInt(it -> it).toArray();
    }

    /** What the receiver must be for the verifier. It takes any object for an interface. */
    private Shape receiverType(Shape caller, Shape named, String member) {
        if (caller.isSubtypeOf(named) && named.hasProtected(member) && chance(97)) return caller;
        Shape narrower = chance(25) && !named.hasProtected(member) ? find(it -> !it.isInterface() && it.isSubtypeOf(named)) : null;
        return narrower != null ? narrower : named;
    }

    private static void loadReceiver(CodeBuilder code, Shape type) {
        code.aload(0);
        if (!type.isInterface()) code.checkcast(type.desc());
    }

    private static void returnBoxed(CodeBuilder code) {
        code.invokestatic(CD_Integer, "valueOf", MethodTypeDesc.of(CD_Integer, CD_int)).areturn();
    }

    private Hierarchy.Probe call(String name, Shape caller) {
        String member = pick(METHODS);
        boolean byHandle = caller.version >= 51 && chance(25), isSpecial = chance(22), isStatic = !isSpecial && chance(12);
        Predicate<Shape> isNameable = it -> !it.isInterface() || caller.version >= 52;
        Shape named = isSpecial ? find(it -> isNameable.test(it) && caller.isSubtypeOf(it) && (byHandle || !it.isInterface() || it == caller || caller.interfaces.contains(it)))
            : isStatic ? prefer(70, it -> (it.methods.getOrDefault(member, 0) & ACC_STATIC) != 0) : prefer(15, it -> it == caller || it == caller.nestHost);
        boolean asInterface = named.isInterface() != chance(3) && (caller.version >= 52 || !(isSpecial || isStatic));
        Opcode opcode = isSpecial ? Opcode.INVOKESPECIAL : isStatic ? Opcode.INVOKESTATIC : asInterface ? Opcode.INVOKEINTERFACE : Opcode.INVOKEVIRTUAL;
        String constant = caller + " " + named + "." + member;
        // On `java`, a virtual call through the same constant overwrites what a special call selected in a nearer class.
        boolean isDistant = named != caller && named != caller.superclass;
        if (isDistant && !byHandle && specialConstants.computeIfAbsent(constant, key -> isSpecial) != isSpecial) return call(name, caller);
        Shape receiver = isSpecial ? caller : byHandle ? named : receiverType(caller, named, member);
        MethodTypeDesc type = Shape.methodType(member);
        String invoker = chance(70) ? "invokeExact" : "invoke";
        caller.probes.put(name, code -> {
            int kind = isSpecial ? Kind.SPECIAL.refKind : isStatic ? Kind.STATIC.refKind : asInterface ? Kind.INTERFACE_VIRTUAL.refKind : Kind.VIRTUAL.refKind;
            if (byHandle) code.ldc(MethodHandleDesc.ofMethod(Kind.valueOf(kind, asInterface), named.desc(), member, type));
            if (!isStatic) loadReceiver(code, receiver);
            if (type.parameterCount() > 0) code.aconst_null();
            if (byHandle) code.invokevirtual(CD_MethodHandle, invoker, isStatic ? type : type.insertParameterTypes(0, receiver.desc()));
            else code.invoke(opcode, named.desc(), member, type, asInterface);
            returnBoxed(code);
        });
        String description = "%s: %s%s %s.%s as %s".formatted(caller, byHandle ? invoker + " " : "", opcode, named, member, receiver);
        // Once it has linked an interface call of a method of `Object`, `java` no longer tests the receiver.
        int[] receivers = isStatic ? new int[] {Hierarchy.NULL} : receivers(receiver, !member.equals("hashCode") || isSpecial);
        return new Hierarchy.Probe(Hierarchy.Route.BYTECODE, caller.index, named.index, name, byHandle ? "" : constant, description, receivers);
    }

    private Hierarchy.Probe access(String name, Shape caller) {
        String member = chance(80) ? "f" : "g";
        Shape holder = prefer(90, it -> it.fields.containsKey(member) && (it == caller || chance(50))), named = prefer(95, it -> it.isSubtypeOf(holder) && (it == holder || chance(40)));
        boolean isStatic = ((holder.fields.getOrDefault(member, 0) & ACC_STATIC) != 0) != chance(8), stores = chance(45), byHandle = caller.version >= 51 && chance(25);
        Shape receiver = byHandle ? named : receiverType(caller, named, member);
        ClassDesc type = Shape.fieldType(member);
        Opcode opcode = isStatic ? (stores ? Opcode.PUTSTATIC : Opcode.GETSTATIC) : (stores ? Opcode.PUTFIELD : Opcode.GETFIELD);
        caller.probes.put(name, code -> {
            Kind kind = isStatic ? (stores ? Kind.STATIC_SETTER : Kind.STATIC_GETTER) : (stores ? Kind.SETTER : Kind.GETTER);
            DirectMethodHandleDesc handle = MethodHandleDesc.ofField(kind, named.desc(), member, type);
            if (byHandle) code.ldc(handle);
            if (!isStatic) loadReceiver(code, receiver);
            if (stores && type == CD_int) code.invokestatic(ClassDesc.of("Runner"), "nextValue", MethodTypeDesc.of(CD_int));
            else if (stores) code.aconst_null();
            if (byHandle) code.invokevirtual(CD_MethodHandle, "invokeExact", handle.invocationType());
            else code.fieldAccess(opcode, named.desc(), member, type);
            if (stores) code.aconst_null().areturn();
            else if (type == CD_int) returnBoxed(code);
            else code.areturn();
        });
        String description = "%s: %s%s %s.%s as %s".formatted(caller, byHandle ? "handle " : "", opcode, named, member, receiver);
        return new Hierarchy.Probe(Hierarchy.Route.BYTECODE, caller.index, named.index, name, "", description, isStatic ? new int[] {Hierarchy.NULL} : receivers(receiver, true));
    }

    private Hierarchy.Probe classUse(String name, Shape caller) {
        Shape named = pick(shapes);
        String use = pick(List.of("new", "instanceof", "array", "shared", "shared"));
        caller.probes.put(name, code -> {
            switch (use) {
                case "new" -> code.new_(named.desc()).invokespecial(named.desc(), INIT_NAME, MTD_void).iconst_0();
                case "instanceof" -> code.aload(0).instanceOf(named.desc()).ineg();
                default -> code.iconst_0().anewarray(use.equals("array") ? named.desc() : Shape.SHARED).arraylength();
            }
            returnBoxed(code);
        });
        int[] receivers = use.equals("instanceof") ? receivers(named, true) : new int[] {Hierarchy.NULL};
        return new Hierarchy.Probe(Hierarchy.Route.BYTECODE, caller.index, named.index, name, "", caller + ": " + use + " " + named, receivers);
    }
}

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

/**
 * {@code Runner FILE} defines each hierarchy in fresh loaders, runs its probes a few times over, and prints each outcome
 * that differs from the round before. With a further argument, the classes come from the class path.
 */
public final class Runner {
    private static final int ROUNDS = 3;
    private static final StringBuilder INITIALIZED = new StringBuilder();
    private static int value;

    private final Hierarchy hierarchy;
    private final byte[] shared;
    private final ClassLoader[] loaders;
    private final Object[] instances;
    private final StringBuilder out = new StringBuilder();
    private final Set<String> usedConstants = new HashSet<>();

    private Runner(Hierarchy hierarchy, byte[] shared, boolean onClassPath) {
        this.hierarchy = hierarchy;
        this.shared = shared;
        instances = new Object[hierarchy.types().size()];
        loaders = new ClassLoader[hierarchy.sharedFrom().length];
        for (int i = 0; i < loaders.length; i++) loaders[i] = onClassPath ? Runner.class.getClassLoader() : new Loader(i);
    }

    public static void main(String[] args) throws IOException {
        byte[] shared = Runner.class.getResourceAsStream("/gen/Shared.class").readAllBytes();
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        while (in.available() > 0) System.out.writeBytes(new Runner(Hierarchy.read(in), shared, args.length > 1).run().getBytes());
        System.out.flush();
        System.exit(0);
    }

    /** Class initializers call this. */
    public static void initializing(int type) { INITIALIZED.append(" [initialized T").append(type).append(']'); }

    /** What the next store writes. */
    public static int nextValue() { return --value; }

    private final class Loader extends ClassLoader {
        private final int number;

        Loader(int number) {
            super("L" + number, Runner.class.getClassLoader());
            this.number = number;
        }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(Hierarchy.SHARED)) return from(hierarchy.sharedFrom()[number], name, shared);
            for (Hierarchy.Type type : hierarchy.types()) if (type.name().equals(name)) return from(type.loader(), name, type.bytes());
            return getParent().loadClass(name);
        }

        private Class<?> from(int number, String name, byte[] bytes) {
            Loader owner = (Loader) loaders[number];
            Class<?> loaded = owner.findLoadedClass(name);
            return loaded != null ? loaded : owner.defineClass(name, bytes, 0, bytes.length);
        }
    }

    private interface Action { Object run(Object receiver) throws Throwable; }

    private String run() {
        value = -100;
        List<Hierarchy.Probe> probes = hierarchy.probes();
        Action[] actions = new Action[probes.size()];
        String[][] outcomes = new String[probes.size()][4];
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < actions.length; i++) {
                Hierarchy.Probe probe = probes.get(i);
                if (round == 0) actions[i] = prepare(probe);
                for (int at = 0; actions[i] != null && at < probe.receivers().length; at++) {
                    int receiver = probe.receivers()[at];
                    Object object = receiver == Hierarchy.NULL ? null : receiver == Hierarchy.STRING ? "" : instance(receiver);
                    String outcome = attempt(probe, actions[i], object);
                    if (!outcome.equals(outcomes[i][at]) || !INITIALIZED.isEmpty()) print(probe.description() + " on " + receiver, outcome);
                    outcomes[i][at] = outcome;
                }
            }
        }
        return out.toString();
    }

    private void print(String what, String outcome) {
        out.append(hierarchy.seed()).append(' ').append(what).append(" -> ").append(outcome).append(INITIALIZED).append('\n');
        INITIALIZED.setLength(0);
    }

    private Class<?> type(int index) throws ClassNotFoundException {
        Hierarchy.Type type = hierarchy.types().get(index);
        return loaders[type.loader()].loadClass(type.name());
    }

    private MethodHandles.Lookup lookup(int type) throws ReflectiveOperationException {
        return MethodHandles.privateLookupIn(type(type), MethodHandles.lookup());
    }

    /** The one instance of a type, or null if none can be made. */
    private Object instance(int type) {
        if (instances[type] == null) {
            try {
                instances[type] = lookup(type).findConstructor(type(type), MethodType.methodType(void.class)).invoke();
            } catch (Throwable e) {
                print("new T" + type, describe(e, true));
                instances[type] = e;
            }
        }
        return instances[type] instanceof Throwable ? null : instances[type];
    }

    private Action prepare(Hierarchy.Probe probe) {
        try {
            if (probe.route() != Hierarchy.Route.BYTECODE) return lookUp(probe);
            MethodHandle handle = lookup(probe.caller()).findStatic(type(probe.caller()), probe.member(), MethodType.genericMethodType(1));
            return receiver -> handle.invokeExact(receiver);
        } catch (Throwable e) {
            print(probe.description(), describe(e, true));
            return null;
        }
    }

    private Action lookUp(Hierarchy.Probe probe) throws ReflectiveOperationException {
        Class<?> caller = type(probe.caller()), named = type(probe.named());
        Class<?>[] parameters = probe.member().equals("n") ? new Class<?>[] {Class.forName(Hierarchy.SHARED, false, caller.getClassLoader())} : new Class<?>[0];
        if (probe.route() == Hierarchy.Route.REFLECTION) {
            boolean isDeclared = false;
            for (Method method : named.getDeclaredMethods()) isDeclared |= method.getName().equals(probe.member());
            Method method = isDeclared ? named.getDeclaredMethod(probe.member(), parameters) : named.getMethod(probe.member(), parameters);
            method.trySetAccessible();
            print(probe.description(), method.toString());
            return receiver -> method.invoke(receiver, new Object[parameters.length]);
        }
        MethodHandles.Lookup lookup = lookup(probe.caller());
        MethodType type = MethodType.methodType(int.class, parameters);
        MethodHandle found = switch (probe.route()) {
            case FIND_VIRTUAL -> lookup.findVirtual(named, probe.member(), type);
            case FIND_SPECIAL -> lookup.findSpecial(named, probe.member(), type, caller);
            default -> lookup.findStatic(named, probe.member(), type);
        };
        try {
            MethodHandleInfo info = lookup.revealDirect(found);
            print(probe.description(), found + " " + info + " " + info.getModifiers());
        } catch (IllegalArgumentException e) {
            print(probe.description(), found + " " + describe(e, true));
        }
        boolean isStatic = probe.route() == Hierarchy.Route.FIND_STATIC, takesShared = parameters.length > 0;
        return receiver -> isStatic ? (takesShared ? found.invoke((Object) null) : found.invoke())
            : (takesShared ? found.invoke(receiver, (Object) null) : found.invoke(receiver));
    }

    private String attempt(Hierarchy.Probe probe, Action action, Object receiver) {
        boolean isFirstUse = !probe.constant().isEmpty() && usedConstants.add(probe.constant());
        try {
            Object result = action.run(receiver);
            return result instanceof Integer number && number > 0 ? "a hash" : String.valueOf(result);
        } catch (Throwable e) {
            return describe(e, isFirstUse);
        }
    }

    /** `java` words a failed selection in one way while it links a call, and in several others afterwards. */
    private static String describe(Throwable e, boolean isLinking) {
        String message = e.getMessage(), name = e.getClass().getName();
        boolean isSelection = e instanceof AbstractMethodError || (e instanceof IllegalAccessError && (message == null || message.startsWith("'")));
        if (e instanceof VerifyError || (isSelection && !isLinking) || message == null) message = "";
        // goblet numbers a class's constants anew.
        if (message.startsWith("Inconsistent constant pool data")) message = message.replaceFirst(" at index \\d+", "");
        // Of several final methods, `java` names the one whose name has the lowest address.
        if (message.contains(" overrides final method ")) message = message.substring(0, message.lastIndexOf(' '));
        return name + ": " + withoutHashes(message) + (e.getCause() == null ? "" : " <- " + describe(e.getCause(), isLinking));
    }

    private static String withoutHashes(String text) {
        int start = text.indexOf('@') + 1, end = start;
        if (start == 0) return text;
        while (end < text.length() && "0123456789abcdefx".indexOf(text.charAt(end)) >= 0) end++;
        return text.substring(0, start).concat(withoutHashes(text.substring(end)));
    }
}

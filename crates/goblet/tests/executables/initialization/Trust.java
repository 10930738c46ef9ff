import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.math.BigInteger;
import java.nio.charset.*;
import java.util.*;

/**
 * Tries to make a build keep a stale value, through each thing that it takes on trust. `main` changes some state, and a
 * class named Late… then reads it. The run has options that the build had not.
 */
public class Main {
    static class Price extends BigInteger {
        int revision;
        final int[] history = {0};

        Price() { super(new byte[] {5}); }
    }

    static class Code extends Charset {
        int uses;

        Code(String[] aliases) { super("code", aliases); }
        @Override public boolean contains(Charset other) { return false; }
        @Override public CharsetDecoder newDecoder() { return null; }
        @Override public CharsetEncoder newEncoder() { return null; }
    }

    static class Described extends DynamicConstantDesc<Object> {
        int uses;

        Described() { super(ConstantDescs.BSM_NULL_CONSTANT, "name", ConstantDescs.CD_Object); }
    }

    enum EarlyUnit {
        METRE;

        final int size = 1;
        final int[] counts = {0};
        int uses;
    }

    static class Target {
        Target() {}
        static String greet(int number) { return "int"; }
        static String greet(long number) { return "long"; }
    }

    static class EarlyState {
        static final Price PRICE = new Price();
        static final String[] ALIASES = {"old"};
        static final Code CODE = new Code(ALIASES);
        static final int[] CELL = {0};
        static final int[] $VALUES = {0};
        static final List<int[]> LIST = List.of(CELL);
        static final Map<String, int[]> MAP = Map.of("a", CELL);
        static final Map.Entry<String, int[]> ENTRY = Map.entry("a", CELL);
        static final Class<?>[] TYPES = {int.class};
        static final List<Class<?>> TYPE_LIST = new ArrayList<>(List.of(int.class));
        static final Object[] ARGUMENTS = {"old"};
    }

    static class EarlyDescriptions { static final Described ONE = new Described(); }
    static class EarlyHandles { static final MethodHandle CELL = MethodHandles.constant(int[].class, new int[1]); }
    static class EarlySites { static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0)); }
    static class EarlyMembers { static final Method HIDDEN = get(() -> Stranger.class.getDeclaredMethod("hidden")); }
    
    /** It is a preview, which only reflection may use without an option. */
    static class EarlyStable {
        static final Class<?> TYPE = get(() -> Class.forName("java.lang.StableValue"));
        static final Object ONE = get(() -> MethodHandles.lookup().findStatic(TYPE, "of", MethodType.methodType(TYPE)).invoke());

        static Object call(String method, Class<?> result, Object argument) throws Throwable {
            return MethodHandles.lookup().findVirtual(TYPE, method, MethodType.methodType(result, Object.class)).invoke(ONE, argument);
        }
    }

    // Subclasses of value classes.
    static class LateSubclassField { static final int VALUE = EarlyState.PRICE.revision; }
    static class LateSubclassArray { static final int VALUE = EarlyState.PRICE.history[0]; }
    static class LateSubclassWrite { static final int VALUE = EarlyState.CODE.uses++; }
    static class LateAliases { static final String VALUE = EarlyState.CODE.aliases().iterator().next(); }
    static class LateDescription { static final int VALUE = EarlyDescriptions.ONE.uses; }
    static class LateHen extends BigInteger {
        static final int VALUE = LateEgg.VALUE + 1;

        LateHen() { super("1"); }
    }

    static class LateEgg extends BigInteger {
        static { new LateHen(); }
        static final int VALUE = depth(7);

        LateEgg() { super("1"); }
    }

    // Arrays that a value holds as its element.
    static class LateListElement { static final int VALUE = EarlyState.LIST.get(0)[0]; }
    static class LateMapValue { static final int VALUE = EarlyState.MAP.get("a")[0]; }
    static class LateEntryValue { static final int VALUE = EarlyState.ENTRY.getValue()[0]; }
    static class LateBoundValue { static final int VALUE = get(() -> ((int[]) EarlyHandles.CELL.invokeExact())[0]); }
    static class LateNamedLikeATable { static final int VALUE = EarlyState.$VALUES[0]; }

    // Fields that look constant.
    static class LateEnumField { static final int VALUE = EarlyUnit.METRE.uses; }
    static class LateEnumArray { static final int VALUE = EarlyUnit.METRE.counts[0]; }
    static class LateTarget { static final MethodHandle VALUE = EarlySites.SITE.getTarget(); }
    static class LateStable { static final Object VALUE = get(() -> EarlyStable.call("orElse", Object.class, "unset")); }
    static class LateNativeAccess { static final boolean VALUE = Main.class.getModule().isNativeAccessEnabled(); }

    // What unchecked code is given.
    static class LateTypeArray { static final MethodType VALUE = MethodType.methodType(void.class, EarlyState.TYPES); }
    static class LateTypeList { static final MethodType VALUE = MethodType.methodType(void.class, EarlyState.TYPE_LIST); }
    static class LateTypeView { static final MethodType VALUE = MethodType.methodType(void.class, Arrays.asList(EarlyState.TYPES)); }
    static class LateLookUp { static final Method VALUE = get(() -> Target.class.getDeclaredMethod("greet", EarlyState.TYPES)); }
    static class LateUnreflected { static final Object VALUE = get(() -> MethodHandles.lookup().unreflect(EarlyMembers.HIDDEN).type()); }
    static class LateArguments {
        static final MethodHandle VALUE = MethodHandles.insertArguments(MethodHandles.identity(Object.class), 0, EarlyState.ARGUMENTS);
    }

    // What the options of a run decide.
    static class LateOpened { static final Object VALUE = get(() -> String.class.getDeclaredField("value").trySetAccessible()); }
    static class LateExported { static final Object VALUE = get(() -> Class.forName("jdk.internal.misc.VM").getMethod("isBooted").invoke(null)); }
    static class LateDeep { static final Object VALUE = get(() -> depth(100_000)); }
    static class LateLinked { static final Object VALUE = get(() -> jdk.internal.misc.VM.isBooted()); }
    static class LateFinalized { static { new Object() { @Override protected void finalize() { EarlyUnit.METRE.uses++; } }; } }

    // The same, used as most programs do.
    static class EarlyReader {
        static final String VALUE = EarlyState.LIST.size() + " " + EarlyUnit.METRE.size + " " + depth(100) + " "
                + MethodType.methodType(void.class, List.of(int.class)) + " " + BigInteger.TEN.bitCount();
        static final Method GREET = get(() -> Target.class.getDeclaredMethod("greet", int.class));
    }

    public static void main(String[] args) throws Throwable {
        System.setProperty("java.util.Arrays.useLegacyMergeSort", "true");
        EarlyState.PRICE.revision = EarlyState.PRICE.history[0] = EarlyState.CODE.uses = EarlyDescriptions.ONE.uses = 7;
        EarlyState.CELL[0] = EarlyState.$VALUES[0] = EarlyUnit.METRE.uses = EarlyUnit.METRE.counts[0] = 7;
        EarlyState.ALIASES[0] = "new";
        EarlyState.ARGUMENTS[0] = "new";
        EarlyState.TYPE_LIST.set(0, EarlyState.TYPES[0] = long.class);
        EarlySites.SITE.setTarget(MethodHandles.constant(int.class, 7));
        ((int[]) EarlyHandles.CELL.invokeExact())[0] = 7;
        EarlyMembers.HIDDEN.setAccessible(true);
        EarlyStable.call("trySet", boolean.class, "set");
        show(LateSubclassField.VALUE, LateSubclassArray.VALUE, LateSubclassWrite.VALUE, LateAliases.VALUE, LateDescription.VALUE);
        show(args.length > 0 ? LateHen.VALUE : 0, LateEgg.VALUE, LateHen.VALUE);
        show(LateListElement.VALUE, LateMapValue.VALUE, LateEntryValue.VALUE, LateBoundValue.VALUE, LateNamedLikeATable.VALUE);
        show(LateEnumField.VALUE, LateEnumArray.VALUE, LateTarget.VALUE.invoke(), LateStable.VALUE, LateNativeAccess.VALUE);
        show(LateTypeArray.VALUE, LateTypeList.VALUE, LateTypeView.VALUE, LateLookUp.VALUE, LateUnreflected.VALUE, LateArguments.VALUE.invoke());
        show(LateOpened.VALUE, LateExported.VALUE, LateLinked.VALUE, new LateFinalized() != null);
        Thread deep = new Thread(null, () -> show(LateDeep.VALUE), "deep", 64 << 20);
        deep.start();
        deep.join();
        int[] comparisons = {0};
        Arrays.sort(new Integer[] {3, 2, 5, 1, 4, 0}, (a, b) -> { comparisons[0]++; return a - b; });
        show(comparisons[0]);
        show(EarlyReader.VALUE, EarlyReader.GREET);
    }

    interface Step<T> { T run() throws Throwable; }

    /** Null if the step fails, as where a library tries what the platform allows. */
    static <T> T get(Step<T> step) {
        try {
            return step.run();
        } catch (Throwable e) {
            return null;
        }
    }

    static int depth(int left) { return left == 0 ? 0 : depth(left - 1) + 1; }

    static void show(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}

class Stranger {
    private static void hidden() {}
}

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A class named Early… must be initialized by the build, and one named Late… must not. */
public class Main {
    enum EarlyColour {
        RED { @Override String shout() { return "RED!"; } },
        GREEN;

        static final Map<String, EarlyColour> BY_NAME =
                Arrays.stream(values()).collect(Collectors.toMap(it -> it.name() + "?", it -> it));
        static final Set<EarlyColour> ALL = EnumSet.allOf(EarlyColour.class);

        String shout() { return name(); }
    }

    static class EarlyTables {
        private static final int[] SQUARES = {0, 1, 4, 9};
        private static int limit = 3;
        static final int[] OPEN = {1};
        private static final int[] LEAKED = {1};
        private static final int[] ALIASED = OPEN;
        static final List<String> WORDS = List.of("a", "b");
        static final List<String> GROWING = new ArrayList<>();
        static final AtomicInteger COUNTER = new AtomicInteger();
        static int level = 1;
        private static int hidden = 1;

        static int square(int n) { return SQUARES[Math.min(n, limit)]; }
        static int[] leak() { return LEAKED; }
    }

    static class EarlyUser {
        static final String TEXT = EarlyTables.square(7) + " " + EarlyTables.WORDS + " " + switch (EarlyColour.valueOf("RED")) {
            case RED -> Pattern.compile("b+").matcher("abbc").replaceAll("-");
            case GREEN -> "";
        } + " " + new BigInteger("123456789012345678901234567890").shiftLeft(3).bitCount() + " " + Charset.forName("UTF-16LE");
        static final Map<String, Supplier<String>> LAZY = new ConcurrentHashMap<>(Map.of("a", () -> TEXT));
        static final ThreadLocal<String> LOCAL = ThreadLocal.withInitial(() -> "local");
        static final VarHandle COUNT;
        static final EarlyUser ONE = new EarlyUser();
        volatile int count;

        static {
            try {
                COUNT = MethodHandles.lookup().findVarHandle(EarlyUser.class, "count", int.class);
                COUNT.getAndAdd(ONE, 2);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static class EarlyCatcher {
        static int value;
        static { try { value = Integer.parseInt("no number"); } catch (NumberFormatException e) { value = -1; } }
    }

    static class LatePrinter { static { System.out.println("printed"); } }
    static class LateSubclass extends LatePrinter { static final Object NEW = new Object(); }
    static class LateProperty { static final String VALUE = System.getProperty("colour"); }
    static class LateEnvironment { static final String VALUE = System.getenv("CASE_TOKEN"); }
    static class LateClock { static final long VALUE = System.currentTimeMillis(); }
    static class LateLocale { static final String VALUE = "i".toUpperCase(); }
    static class LateStatic { static final int VALUE = EarlyTables.level; }
    static class LatePrivate { static final int VALUE = EarlyTables.hidden; }
    static class LateArray { static final int VALUE = EarlyTables.OPEN[0]; }
    static class LateLeak { static final int VALUE = EarlyTables.LEAKED[0]; }
    static class LateAlias { static final int VALUE = EarlyTables.ALIASED[0]; }
    static class LateCopy { static final int[] VALUE = Arrays.copyOf(EarlyTables.OPEN, 2); }
    static class LateList { static final int VALUE = EarlyTables.GROWING.size(); }
    static class LateAtomic { static final int VALUE = EarlyTables.COUNTER.incrementAndGet(); }
    static class LateWriter { static { EarlyTables.level = 100; } }
    static class LateThrower { static final int VALUE = Integer.parseInt("no number"); }
    static class LateTrace { static final Exception VALUE = new Exception(); }
    static class LateEndless { static { for (int n = 1; n > 0; ) { try { while (n > 0) {} } catch (Throwable e) {} } } }
    static class LateHuge { static final byte[] VALUE = new byte[20 << 20]; }
    static class LateHen { static final int VALUE = LateEgg.VALUE + 1; }
    static class LateEgg { static final int VALUE = LateHen.VALUE + 1; }
    static class LateBase { static final LateBase DEFAULT = LateDerived.INSTANCE; }
    static class LateDerived extends LateBase { static final LateDerived INSTANCE = new LateDerived(); }

    static class LateReflective {
        static final int VALUE;
        static {
            try {
                VALUE = EarlyTables.class.getDeclaredField("lev".concat("el")).getInt(null);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static class LateStarter {
        static final Thread THREAD = new Thread(() -> System.out.println("started"));
        static { THREAD.start(); }
    }

    /** Rolling back must undo the count, the cached constants and the lock, and no handler may hide the reason. */
    enum LateHalfDone {
        ONLY;

        static int runs;
        static String colour;

        static {
            runs += EnumSet.allOf(LateHalfDone.class).size();
            synchronized (EarlyTables.WORDS) {
                try { colour = System.getProperty("colour"); } catch (Throwable e) { colour = "caught"; }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        long start = System.currentTimeMillis();
        System.setProperty("colour", "teal");
        Locale.setDefault(Locale.of("tr"));
        EarlyTables.level = EarlyTables.hidden = EarlyTables.OPEN[0] = EarlyTables.leak()[0] = 2;
        EarlyTables.GROWING.add("c");
        EarlyTables.COUNTER.set(10);
        show(EarlyColour.BY_NAME.get("RED?").shout(), EarlyColour.ALL, EarlyCatcher.value);
        show(EarlyUser.LAZY.get("a").get(), EarlyUser.LOCAL.get(), (int) EarlyUser.COUNT.getAndAdd(EarlyUser.ONE, 1));
        show(LateSubclass.NEW != null, LateProperty.VALUE, LateEnvironment.VALUE, LateClock.VALUE >= start, LateLocale.VALUE);
        show(LateStatic.VALUE, LatePrivate.VALUE, LateArray.VALUE, LateLeak.VALUE, LateAlias.VALUE, LateCopy.VALUE[0]);
        show(LateList.VALUE, LateAtomic.VALUE, LateReflective.VALUE, new LateWriter() != null, EarlyTables.level);
        show(LateEgg.VALUE, LateHen.VALUE, LateDerived.INSTANCE != null, LateBase.DEFAULT);
        show(LateTrace.VALUE.getStackTrace().length, LateHuge.VALUE.length);
        show(LateHalfDone.runs, LateHalfDone.colour, EnumSet.allOf(LateHalfDone.class).iterator().next() == LateHalfDone.ONLY);
        synchronized (EarlyTables.WORDS) {
            LateStarter.THREAD.join();
        }
        try {
            show(LateThrower.VALUE);
        } catch (ExceptionInInitializerError e) {
            show(e.getCause());
        }
        if (args.length > 0) {
            new LateEndless();
        }
    }

    static void show(Object... values) {
        System.out.println(Arrays.toString(values));
    }
}

package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.TruffleLogger;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.graalvm.options.OptionCategory;
import org.graalvm.options.OptionDescriptor;
import org.graalvm.options.OptionDescriptors;
import org.graalvm.options.OptionKey;
import org.graalvm.options.OptionStability;
import org.graalvm.options.OptionValues;

/** The options of one polyglot engine, and its log. */
final class GobletEngine {
    /** The names are Graal's, which are what users type. */
    enum FailureAction { Silent, Print, Diagnose, Throw, ExitVM }

    private static final List<OptionDescriptor> DESCRIPTORS = new ArrayList<>();
    private static final OptionKey<Boolean> COMPILATION = option("Compilation", true, "Compile hot guest code.");
    private static final OptionKey<Boolean> IMMEDIATELY =
            option("CompileImmediately", false, "Compile each function at its first call.");
    private static final OptionKey<Boolean> BACKGROUND =
            option("BackgroundCompilation", true, "Go on interpreting while the compiler works.");
    private static final OptionKey<String> ONLY = option("CompileOnly", "",
            "Compile only functions with one of these comma-separated texts in their names. ~TEXT excludes.");
    private static final OptionKey<Boolean> TRACE =
            option("TraceCompilation", false, "Log each compilation, failure and deoptimization.");
    private static final OptionKey<String> DUMP = option("DumpGraph", "",
            "Log the graph after partial evaluation, for the functions that this list picks as in CompileOnly.");
    private static final OptionKey<FailureAction> ON_FAILURE = option("CompilationFailureAction", FailureAction.Silent,
            "What a failed compilation does: Silent, Print, Throw or ExitVM.");
    private static final OptionKey<Integer> THRESHOLD = option("SingleTierCompilationThreshold", 1000,
            "The calls and loop iterations after which a function is compiled.");
    private static final OptionKey<Integer> LAST_TIER_THRESHOLD =
            option("LastTierCompilationThreshold", 1000, "The same as SingleTierCompilationThreshold.");
    private static final OptionKey<Boolean> TIERS =
            option("MultiTier", true, "While many functions wait, compile each with little inlining first.");
    private static final OptionKey<Boolean> OSR = option("OSR", true, "Compile a loop while it runs.");
    private static final OptionKey<Integer> OSR_THRESHOLD =
            option("OSRCompilationThreshold", 30_000, "The iterations after which a running loop is compiled.");
    private static final OptionKey<Integer> MAXIMUM = option("MaximumCompilations", 100,
            "How often a function is compiled before it is left to the interpreter, or -1 for no limit.");
    private static final OptionKey<Boolean> INLINING = option("Inlining", true, "Inline guest calls.");
    private static final OptionKey<Boolean> SPLITTING =
            option("Splitting", true, "Give a caller its own copy of a function that has become polymorphic.");

    static {
        // Launchers and tests that were written for Graal set these.
        option("FirstTierCompilationThreshold", 0, "No effect: both tiers start at SingleTierCompilationThreshold.");
        option("CompilerThreads", 1, "No effect: there is one compiler thread.");
        option("Mode", "default", "No effect.");
    }

    static final OptionDescriptors OPTIONS = OptionDescriptors.create(DESCRIPTORS);

    private Function<String, TruffleLogger> loggers;
    private volatile boolean isEnabled;
    private String only;
    private String dumped;
    private boolean traces;
    boolean compilesImmediately;
    boolean compilesInBackground;
    boolean compilesLoops;
    boolean hasTiers;
    boolean inlines;
    boolean splits;
    int threshold;
    int loopThreshold;
    int maximumCompilations;
    FailureAction failureAction;

    /** The nodes of all functions, and of those that are splits. */
    final AtomicLong originalNodes = new AtomicLong();
    final AtomicLong splitNodes = new AtomicLong();

    GobletEngine(OptionValues values, Function<String, TruffleLogger> loggers) {
        configure(values, loggers);
    }

    private static <T> OptionKey<T> option(String name, T initially, String help) {
        OptionKey<T> key = new OptionKey<>(initially);
        OptionDescriptor.Builder builder = OptionDescriptor.newBuilder(key, "engine." + name).help(help);
        DESCRIPTORS.add(builder.category(OptionCategory.EXPERT).stability(OptionStability.STABLE).build());
        return key;
    }

    static GobletEngine of(RootNode root) {
        return DefaultRuntimeAccessor.ENGINE.getOrCreateRuntimeData(DefaultRuntimeAccessor.NODES.getSharingLayer(root));
    }

    void configure(OptionValues values, Function<String, TruffleLogger> newLoggers) {
        loggers = newLoggers;
        only = values.get(ONLY);
        dumped = values.get(DUMP);
        traces = values.get(TRACE);
        compilesImmediately = values.get(IMMEDIATELY);
        compilesInBackground = values.get(BACKGROUND);
        compilesLoops = values.get(OSR);
        hasTiers = values.get(TIERS);
        inlines = values.get(INLINING);
        splits = values.get(SPLITTING) && values.get(COMPILATION);
        threshold = values.get(values.hasBeenSet(LAST_TIER_THRESHOLD) ? LAST_TIER_THRESHOLD : THRESHOLD);
        loopThreshold = values.get(OSR_THRESHOLD);
        maximumCompilations = values.get(MAXIMUM) < 0 ? Integer.MAX_VALUE : values.get(MAXIMUM);
        failureAction = values.get(ON_FAILURE);
        isEnabled = values.get(COMPILATION);
    }

    void stopCompiling() {
        isEnabled = false;
    }

    boolean compiles(GobletUnit unit) {
        return isEnabled && (only.isEmpty() || picks(only, unit));
    }

    boolean dumps(GobletUnit unit) {
        return !dumped.isEmpty() && picks(dumped, unit);
    }

    private static boolean picks(String list, GobletUnit unit) {
        String name = unit.function().getRootNode().getName();
        String names = name == null ? unit.toString() : name + "\n" + unit;
        boolean includes = false;
        boolean isIncluded = false;
        for (String text : list.split(",")) {
            if (!text.startsWith("~")) {
                includes = true;
                isIncluded |= names.contains(text);
            } else if (names.contains(text.substring(1))) {
                return false;
            }
        }
        return isIncluded || !includes;
    }

    void trace(String event, GobletUnit unit, String details) {
        if (traces) {
            report(event, unit, details);
        }
    }

    /** Starts as Graal's lines do, which people search their logs for. */
    void report(String event, GobletUnit unit, String details) {
        log("opt " + event + " ".repeat(7 - event.length()) + "id=" + unit.function().id + " " + unit + " | "
                + details);
    }

    void log(String message) {
        // A closed engine may have closed the stream that it logs to.
        if (isEnabled) {
            loggers.apply("engine").info(message);
        }
    }
}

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
import org.graalvm.options.OptionType;
import org.graalvm.options.OptionValues;

/** The options of one polyglot engine, and its log. */
final class GobletEngine {
    /** The names are Graal's, which are what users type. */
    enum FailureAction { Silent, Print, Diagnose, Throw, ExitVM }

    private enum Mode {
        DEFAULT, THROUGHPUT, LATENCY;

        static Mode parse(String name) {
            for (Mode mode : values()) {
                if (mode.name().equalsIgnoreCase(name)) {
                    return mode;
                }
            }
            throw new IllegalArgumentException("engine.Mode is default, throughput or latency, not " + name);
        }
    }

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
    private static final OptionKey<Integer> FIRST_TIER_THRESHOLD = option("FirstTierCompilationThreshold", 1000,
            "The same with MultiTier. If it is set, every function gets first-tier code first.");
    private static final OptionKey<Integer> LAST_TIER_THRESHOLD = option("LastTierCompilationThreshold", 20_000,
            "The calls and loop iterations in first-tier code after which a function is compiled again.");
    private static final OptionKey<Mode> MODE = new OptionKey<>(Mode.DEFAULT, new OptionType<>("Mode", Mode::parse));
    private static final OptionKey<Integer> THREADS =
            option("CompilerThreads", -1, "The most threads that compile, or below 1 for as many as the VM's own.");
    private static final OptionKey<Boolean> ARGUMENTS = option("ArgumentTypeSpeculation", true,
            "Speculate on the types of arguments, and pass those without an array or boxes.");
    private static final OptionKey<Boolean> RESULTS =
            option("ReturnTypeSpeculation", true, "The same for the results of such calls.");
    private static final OptionKey<Boolean> PARTS =
            option("PartialBlockCompilation", true, "Compile large blocks in parts if their function is too large.");
    private static final OptionKey<Integer> PART_SIZE =
            option("PartialBlockCompilationSize", 3000, "The nodes in such a part.");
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
        describe(MODE, "Mode", "latency compiles only first-tier code, and splits nothing. Or default, or throughput.");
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
    /** Whether each function gets first-tier code, and whether that is ever replaced. */
    boolean startsInFirstTier;
    boolean hasLastTier;
    boolean profilesArguments;
    boolean profilesResults;
    boolean inlines;
    boolean splits;
    int threshold;
    int functionThreshold;
    int lastTierThreshold;
    int compilerThreads;
    /** Zero if no block is divided. */
    int partSize;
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
        return describe(new OptionKey<>(initially), name, help);
    }

    private static <T> OptionKey<T> describe(OptionKey<T> key, String name, String help) {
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
        hasLastTier = values.get(MODE) != Mode.LATENCY;
        hasTiers = values.get(TIERS) || !hasLastTier;
        boolean hasFirstThreshold = hasTiers && values.hasBeenSet(FIRST_TIER_THRESHOLD);
        startsInFirstTier = hasFirstThreshold || !hasLastTier;
        profilesArguments = values.get(ARGUMENTS);
        profilesResults = values.get(RESULTS);
        inlines = values.get(INLINING);
        splits = values.get(SPLITTING) && values.get(COMPILATION) && hasLastTier;
        // Without a first tier, the last one starts at its own threshold.
        threshold = values.get(values.hasBeenSet(LAST_TIER_THRESHOLD) ? LAST_TIER_THRESHOLD : THRESHOLD);
        functionThreshold = hasFirstThreshold ? values.get(FIRST_TIER_THRESHOLD) : threshold;
        lastTierThreshold = Math.max(0, values.get(LAST_TIER_THRESHOLD));
        compilerThreads = values.get(THREADS);
        partSize = values.get(PARTS) ? Math.max(1, values.get(PART_SIZE)) : 0;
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

package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.nodes.NodeUtil;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.ArrayList;
import java.util.List;

/** Decides which guest calls one compilation inlines. The compiler asks as it meets them, depth first. */
final class GobletInlining {
    /** The nodes in the graph up to which a call that runs once for each call of the root is inlined. */
    private static final int BUDGET = 6000;
    /** Calls in loops may take it up to this factor, and so may those that the language insists on. */
    private static final double MAX_BONUS = 4;
    /** About what a node of the guest's tree adds to the graph. */
    private static final int NODE_COST = 8;
    /** A recursion is a loop too. */
    private static final double RECURSION_BONUS = 2;
    /** The first tier only inlines what costs about as much as a call. */
    private static final int FIRST_TIER_COST = 12 * NODE_COST;
    private static final double MIN_FREQUENCY = 0.02;
    private static final int MAX_DEPTH = 10;
    private static final int MAX_RECURSION = 4;

    /** A guest frame that the compiler is in. */
    private record Level(GobletCallTarget function, double frequency) {}

    private final GobletCode code;
    private final boolean isEnabled;
    private final List<Level> path = new ArrayList<>();
    private int count;

    GobletInlining(GobletCode code, boolean isEnabled) {
        this.code = code;
        this.isEnabled = isEnabled;
        path.add(new Level(code.unit.function(), 1));
    }

    int count() {
        return count;
    }

    @GobletVm.AtCompileTime
    boolean accepts(GobletCallTarget callee, GobletDirectCall site, int depth, int graphSize) {
        // A loop or a part of a block that is compiled on its own has no frame.
        boolean hasFrame = code.unit instanceof GobletCallTarget || code.unit instanceof GobletTypedEntry;
        int levels = hasFrame ? depth : depth + 1;
        path.subList(levels, path.size()).clear();
        Level caller = path.getLast();
        if (!isEnabled || !callee.hasStarted() || callee.isAbandoned || levels > MAX_DEPTH) {
            return false;
        }
        RootNode root = callee.getRootNode();
        // Counting a large callee at each of its calls would take longer than compiling the call.
        int limit = code.isFirstTier ? FIRST_TIER_COST : (int) (BUDGET * MAX_BONUS);
        if (NODE_COST * callee.splitting.nodes > 4 * limit) {
            return false;
        }
        int cost = NODE_COST * NodeUtil.countNodes(root);
        double share = site == null ? 1 : (double) site.calls / Math.max(1, caller.function.calls);
        int copies = copiesOf(callee);
        // The calls that are left at each level of a recursion are as many as at the level above.
        double frequency = caller.frequency * (copies > 0 && share >= MIN_FREQUENCY ? 1 : share);
        boolean isForced = site == null || site.isInliningForced() || DefaultRuntimeAccessor.NODES.isTrivial(root);
        double bonus = isForced
                ? MAX_BONUS : Math.min(Math.sqrt(frequency) * (copies > 0 ? RECURSION_BONUS : 1), MAX_BONUS);
        boolean isWorthIt = isForced && !code.isFirstTier
                || frequency >= MIN_FREQUENCY && (!code.isFirstTier || cost <= FIRST_TIER_COST);
        if (!isWorthIt || graphSize + cost > BUDGET * bonus || copies > 0 && copies > recursionLimit(callee, cost)) {
            return false;
        }
        if (!DefaultRuntimeAccessor.NODES.prepareForCompilation(root, false, GobletCompiler.TIER, true)) {
            return false;
        }
        code.assume(callee.unchanged());
        path.add(new Level(callee, frequency));
        count++;
        return true;
    }

    /** The depth to which all of a function's calls of itself fit the budget, so that none takes it all. */
    private static int recursionLimit(GobletCallTarget function, int cost) {
        List<GobletDirectCall> sites = NodeUtil.findAllNodeInstances(function.getRootNode(), GobletDirectCall.class);
        sites.removeIf(site -> site.getCurrentCallTarget() != function);
        int depth = 0;
        long level = sites.size();
        long copies = 1 + level;
        while (depth < MAX_RECURSION && level > 0 && copies * cost <= BUDGET * RECURSION_BONUS) {
            depth++;
            level *= sites.size();
            copies += level;
        }
        return Math.max(depth, 1);
    }

    private int copiesOf(GobletCallTarget callee) {
        int copies = 0;
        for (Level level : path) {
            copies += level.function == callee ? 1 : 0;
        }
        return copies;
    }
}

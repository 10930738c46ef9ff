package com.oracle.truffle.api.impl;

import java.util.ArrayList;
import java.util.List;

/** The units that wait for a compiler, by how much they have run of late. Its users hold its lock. */
final class GobletQueue {
    /** How long work counts. A long backlog is that of a large program, whose phases come round again. */
    private static final float MIN_MEMORY_NANOS = 20e6f;
    private static final float MEMORY_SHARE = 1f / 4;
    /** The time between two looks at all units is at least this for each, since the units lie all over the heap. */
    private static final long LOOK_NANOS = 5000;

    /** The most urgent is last, as of the last look. */
    private final List<GobletUnit> units = new ArrayList<>();
    private long backlogSince;
    private long lastLook;

    int size() {
        return units.size();
    }

    void add(GobletUnit unit) {
        if (units.isEmpty()) {
            backlogSince = lastLook = System.nanoTime();
        }
        unit.lastWork = unit.work();
        unit.urgency = 0;
        units.addFirst(unit);
    }

    /** A call runs only a part of a large function, and code that was dropped is likely to be dropped again. */
    private static float cost(GobletUnit unit) {
        return (float) Math.sqrt(unit.function().splitting.nodes + 10) * (1 + unit.compilations);
    }

    GobletUnit take() {
        long now = System.nanoTime();
        if (now - lastLook >= LOOK_NANOS * units.size()) {
            float memory = Math.max(MIN_MEMORY_NANOS, MEMORY_SHARE * (now - backlogSince));
            float kept = memory / (memory + (now - lastLook));
            lastLook = now;
            for (GobletUnit unit : units) {
                float work = unit.work();
                unit.urgency = kept * unit.urgency + Math.max(0, work - unit.lastWork) / cost(unit);
                unit.lastWork = work;
            }
            units.sort((one, other) -> Float.compare(one.urgency, other.urgency));
        }
        return units.removeLast();
    }
}

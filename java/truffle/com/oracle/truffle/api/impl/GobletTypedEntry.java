package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.nodes.ControlFlowException;
import com.oracle.truffle.api.nodes.Node;
import java.lang.ref.Reference;
import java.util.Arrays;

/**
 * A function as it is compiled for the calls that pass arguments of certain types. They pass no array and no boxes, and
 * get a number back without its box.
 *
 * <p>So the callee has another array than the caller has made. Truffle's own runtime copies it too.
 */
final class GobletTypedEntry extends GobletUnit {
    private static final int REFERENCES = 6;
    private static final int NUMBERS = 4;

    /** Carries a result that is not of the type which the call expects. */
    static final class OtherResult extends ControlFlowException {
        private static final long serialVersionUID = 1;
        final transient Object value;

        OtherResult(Object value) {
            this.value = value;
        }
    }

    private final GobletCallTarget function;
    @CompilationFinal(dimensions = 1) final Class<?>[] types;
    final Class<?> result;
    /** The index of the argument in each parameter, references first, or -1. */
    @CompilationFinal(dimensions = 1) private final int[] indices;

    private GobletTypedEntry(GobletCallTarget function, Class<?>[] types, Class<?> result, int[] indices) {
        super(function.engine);
        this.function = function;
        this.types = types;
        this.result = result;
        this.indices = indices;
    }

    /** Null if there are too many arguments. */
    static GobletTypedEntry create(GobletCallTarget function, Class<?>[] types, Class<?> result) {
        int[] indices = new int[REFERENCES + NUMBERS];
        Arrays.fill(indices, -1);
        for (int index = 0, reference = 0, number = REFERENCES; index < types.length; index++) {
            if (isNumber(types[index]) && number < indices.length) {
                indices[number++] = index;
            } else if (reference < REFERENCES) {
                indices[reference++] = index;
            } else {
                return null;
            }
        }
        return new GobletTypedEntry(function, types, result, indices);
    }

    private static boolean isNumber(Class<?> type) {
        return type == Integer.class || type == Long.class || type == Double.class;
    }

    private static long unbox(Class<?> type, Object box) {
        return type == Integer.class ? (Integer) box
                : type == Long.class ? (Long) box : Double.doubleToRawLongBits((Double) box);
    }

    private static Object box(Class<?> type, long bits) {
        return type == Integer.class ? (Object) (int) bits
                : type == Long.class ? (Object) bits : (Object) Double.longBitsToDouble(bits);
    }

    private static Object cast(Class<?> type, Object value) {
        return type == GobletTypes.ANY ? value : GobletVm.cast(value, type, true, true, true);
    }

    private Object reference(Object[] arguments, int parameter) {
        return indices[parameter] < 0 ? null : arguments[indices[parameter]];
    }

    private long number(Object[] arguments, int parameter) {
        int index = indices[REFERENCES + parameter];
        return index < 0 ? 0 : unbox(types[index], arguments[index]);
    }

    /** The arguments have the types. */
    Object call(Node location, Object[] arguments) throws OtherResult {
        Object r0 = reference(arguments, 0), r1 = reference(arguments, 1), r2 = reference(arguments, 2);
        Object r3 = reference(arguments, 3), r4 = reference(arguments, 4), r5 = reference(arguments, 5);
        long p0 = number(arguments, 0), p1 = number(arguments, 1), p2 = number(arguments, 2), p3 = number(arguments, 3);
        GobletCode compiled = code;
        int entry = compiled == null ? rootEntry() : compiled.entry;
        Object value = isNumber(result)
                ? box(result, GobletVm.callForBits(this, location, r0, r1, r2, r3, r4, r5, p0, p1, p2, p3, entry))
                : cast(result, GobletVm.callTyped(this, location, r0, r1, r2, r3, r4, r5, p0, p1, p2, p3, entry));
        Reference.reachabilityFence(compiled);
        return value;
    }

    private int rootEntry() {
        return GobletVm.entryOf(GobletTypedEntry.class, root());
    }

    @Override
    String root() {
        return isNumber(result) ? "runForBits" : "runTyped";
    }

    long runForBits(Node location, Object r0, Object r1, Object r2, Object r3, Object r4, Object r5,
            long p0, long p1, long p2, long p3) {
        return unbox(result, runTyped(location, r0, r1, r2, r3, r4, r5, p0, p1, p2, p3));
    }

    Object runTyped(Node location, Object r0, Object r1, Object r2, Object r3, Object r4, Object r5,
            long p0, long p1, long p2, long p3) {
        Object[] arguments = new Object[types.length];
        put(arguments, 0, r0);
        put(arguments, 1, r1);
        put(arguments, 2, r2);
        put(arguments, 3, r3);
        put(arguments, 4, r4);
        put(arguments, 5, r5);
        put(arguments, 0, p0);
        put(arguments, 1, p1);
        put(arguments, 2, p2);
        put(arguments, 3, p3);
        Object value = runRoot(location, arguments);
        if (result != GobletTypes.ANY && (value == null || value.getClass() != result)) {
            CompilerDirectives.transferToInterpreter();
            throw new OtherResult(value);
        }
        return value;
    }

    private void put(Object[] arguments, int parameter, Object value) {
        int index = indices[parameter];
        if (index >= 0) {
            arguments[index] = cast(types[index], value);
        }
    }

    private void put(Object[] arguments, int parameter, long bits) {
        int index = indices[REFERENCES + parameter];
        if (index >= 0) {
            arguments[index] = box(types[index], bits);
        }
    }

    @Override
    Object run(Node location, Object argument) {
        if (CompilerDirectives.inCompiledCode()) {
            return function.invoke(location, (Object[]) argument);
        }
        warm(1);
        compileIfHot(engine.threshold);
        return function.call(location, (Object[]) argument);
    }

    @Override
    GobletCallTarget function() {
        return function;
    }

    @Override
    boolean prepare() {
        return function.hasStarted() && function.prepare();
    }

    @Override
    public String toString() {
        return function + " <typed>";
    }
}

package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.nodes.ExplodeLoop;

/**
 * Profiles of arguments and results. A value's profile is null at first, then the class that each value has had, or
 * else {@link #ANY}. That of arguments is null, an array of those that never changes, or {@link #VARIED}.
 */
final class GobletTypes {
    /** Nothing is an instance of it. */
    static final Class<?> ANY = Void.class;
    /** The number of arguments differs from call to call. */
    static final Class<?>[] VARIED = {};
    private static final int MAX_ARGUMENTS = 64;

    private GobletTypes() {}

    static boolean fits(Class<?> type, Object value) {
        return type == ANY || value != null && value.getClass() == type;
    }

    static Class<?> widen(Class<?> type, Object value) {
        return fits(type, value) ? type : type == null && value != null ? value.getClass() : ANY;
    }

    static Class<?>[] widen(Class<?>[] types, Object[] arguments) {
        if (types == VARIED || arguments == null || arguments.length > MAX_ARGUMENTS
                || types != null && types.length != arguments.length) {
            return VARIED;
        }
        Class<?>[] widened = types == null ? new Class<?>[arguments.length] : types;
        for (int index = 0; index < arguments.length; index++) {
            if (!fits(widened[index], arguments[index])) {
                widened = widened == types ? types.clone() : widened;
                widened[index] = widen(widened[index], arguments[index]);
            }
        }
        return widened;
    }

    /** Compiled code goes on only with arguments of these types, and the compiler then knows them. */
    @ExplodeLoop
    static void speculate(Class<?>[] types, Object[] arguments) {
        if (arguments == null || arguments.length != types.length) {
            CompilerDirectives.transferToInterpreterAndInvalidate();
            return;
        }
        for (int index = 0; index < types.length; index++) {
            speculate(types[index], arguments[index]);
        }
    }

    static void speculate(Class<?> type, Object value) {
        if (type != ANY && (value == null || value.getClass() != type)) {
            CompilerDirectives.transferToInterpreterAndInvalidate();
        }
    }
}

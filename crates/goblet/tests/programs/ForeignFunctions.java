// Checks calls into the C library and back: scalars, structs, variadics, errno, heap arrays and threads that C starts.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.Arrays;

public class ForeignFunctions {
    static final Linker LINKER = Linker.nativeLinker();
    static final StructLayout MIXED = MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE);
    static final StructLayout LARGE = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG, JAVA_LONG);

    static MethodHandle c(String name, FunctionDescriptor shape, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), shape, options);
    }

    static MemorySegment upcall(String name, FunctionDescriptor shape, Arena arena) throws Exception {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(ForeignFunctions.class, name, shape.toMethodType()), shape, arena);
    }

    static int compare(MemorySegment a, MemorySegment b) { return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0)); }

    static MemorySegment started(MemorySegment argument) {
        System.gc();
        System.out.println("on a C thread: " + argument.address() + " " + Thread.currentThread().isDaemon());
        return argument;
    }

    static MemorySegment combine(byte small, float real, MemorySegment large, boolean flag) {
        MemorySegment result = Arena.global().allocate(MIXED);
        result.set(JAVA_LONG, 0, small + large.get(JAVA_LONG, 16));
        result.set(JAVA_DOUBLE, 8, flag ? real : 0);
        return result;
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofConfined()) {
            System.out.println((float) c("ldexpf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_INT)).invokeExact(1.5f, -2));
            System.out.println((byte) c("atoi", FunctionDescriptor.of(JAVA_BYTE, ADDRESS)).invokeExact(arena.allocateFrom("511")));

            MemorySegment text = arena.allocate(64);
            var print = FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT);
            c("snprintf", print, Linker.Option.firstVariadicArg(3)).invoke(text, 64L, arena.allocateFrom("%d %.2f %ld %d %d %d"), -1, 2.5, 1L << 40, 4, 5, 6);
            System.out.println(text.getString(0));

            var pair = (MemorySegment) c("ldiv", FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG)).invoke(arena, 47L, 5L);
            System.out.println(Arrays.toString(pair.toArray(JAVA_LONG)));

            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            int closed = (int) c("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno")).invokeExact(state, -1);
            System.out.println(closed + " " + state.get(JAVA_INT, 0));

            int codeset = 14;
            var encoding = (MemorySegment) c("nl_langinfo", FunctionDescriptor.of(ADDRESS, JAVA_INT)).invokeExact(codeset);
            System.out.println("C has the user's locale: " + encoding.reinterpret(64).getString(0));

            byte[] array = new byte[6];
            c("memset", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_LONG), Linker.Option.critical(true)).invokeExact(MemorySegment.ofArray(array).asSlice(2), 7, 3L);
            System.out.println(Arrays.toString(array));

            AddressLayout cell = ADDRESS.withTargetLayout(JAVA_INT);
            MemorySegment numbers = arena.allocateFrom(JAVA_INT, 3, -1, 12, 0);
            c("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS)).invokeExact(numbers, 4L, 4L, upcall("compare", FunctionDescriptor.of(JAVA_INT, cell, cell), arena));
            System.out.println(Arrays.toString(numbers.toArray(JAVA_INT)));

            var shape = FunctionDescriptor.of(MIXED, JAVA_BYTE, JAVA_FLOAT, LARGE, JAVA_BOOLEAN);
            var mixed = (MemorySegment) LINKER.downcallHandle(upcall("combine", shape, arena), shape).invoke(arena, (byte) -3, 0.25f, arena.allocateFrom(JAVA_LONG, 1, 2, 30), true);
            System.out.println(mixed.get(JAVA_LONG, 0) + " " + mixed.get(JAVA_DOUBLE, 8));

            MemorySegment thread = arena.allocate(JAVA_LONG), body = upcall("started", FunctionDescriptor.of(ADDRESS, ADDRESS), arena);
            c("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG)).invoke(thread, MemorySegment.NULL, body, 42L);
            c("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(thread.get(JAVA_LONG, 0), thread);
            System.out.println(thread.get(JAVA_LONG, 0));
        }
    }
}

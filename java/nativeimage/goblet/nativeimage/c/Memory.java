package goblet.nativeimage.c;

import jdk.internal.misc.Unsafe;

/** Accesses by address, for the API and for the code that a build generates. */
public final class Memory {
    private Memory() {}

    static Unsafe unsafe() {
        return Unsafe.getUnsafe();
    }

    public static byte getByte(long at) { return unsafe().getByte(null, at); }
    public static short getShort(long at) { return unsafe().getShort(null, at); }
    public static int getInt(long at) { return unsafe().getInt(null, at); }
    public static long getLong(long at) { return unsafe().getLong(null, at); }
    public static float getFloat(long at) { return unsafe().getFloat(null, at); }
    public static double getDouble(long at) { return unsafe().getDouble(null, at); }

    public static void putByte(long at, byte value) { unsafe().putByte(null, at, value); }
    public static void putShort(long at, short value) { unsafe().putShort(null, at, value); }
    public static void putInt(long at, int value) { unsafe().putInt(null, at, value); }
    public static void putLong(long at, long value) { unsafe().putLong(null, at, value); }
    public static void putFloat(long at, float value) { unsafe().putFloat(null, at, value); }
    public static void putDouble(long at, double value) { unsafe().putDouble(null, at, value); }

    public static long getVolatile(long at) { return unsafe().getLongVolatile(null, at); }
    public static void putVolatile(long at, long value) { unsafe().putLongVolatile(null, at, value); }

    public static int exchange(long at, int expected, int value) {
        return unsafe().compareAndExchangeInt(null, at, expected, value);
    }

    public static long exchange(long at, long expected, long value) {
        return unsafe().compareAndExchangeLong(null, at, expected, value);
    }

    /** The bits from {@code first} to {@code last}, counted from the lowest of the byte {@code at}. */
    public static long getBits(long at, int first, int last, boolean isSigned) {
        long value = 0;
        for (int index = first / 8; index <= last / 8; index++) {
            long bits = getByte(at + index) & 0xff;
            value |= 8 * index < first ? bits >>> first - 8 * index : bits << 8 * index - first;
        }
        int spare = Long.SIZE - 1 - (last - first);
        return isSigned ? value << spare >> spare : value << spare >>> spare;
    }

    public static void putBits(long at, long value, int first, int last) {
        for (int index = first / 8; index <= last / 8; index++) {
            int mask = 0xff << Math.max(0, first - 8 * index) & 0xff >> Math.max(0, 8 * index + 7 - last);
            long bits = 8 * index < first ? value << first - 8 * index : value >>> 8 * index - first;
            putByte(at + index, (byte) (getByte(at + index) & ~mask | bits & mask));
        }
    }

    public static byte[] read(long at, long size) {
        var bytes = new byte[Math.toIntExact(size)];
        unsafe().copyMemory(null, at, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, size);
        return bytes;
    }

    public static void write(long at, byte[] bytes) {
        unsafe().copyMemory(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, at, bytes.length);
    }

    public static void clear(long at, long size) {
        unsafe().setMemory(at, size, (byte) 0);
    }

    public static long reallocate(long block, long size) {
        long moved = Vm.reallocate(block, size);
        if (moved == 0) {
            throw new OutOfMemoryError("cannot allocate " + Long.toUnsignedString(size) + " bytes of the C heap");
        }
        return moved;
    }

    /** Serves {@code StackValue.get}. {@code block} is what the same call has given before, or zero. */
    public static long stackValue(int count, int size, long block) {
        return reallocate(block, (long) count * size);
    }
}

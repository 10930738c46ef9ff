package org.graalvm.word;

import goblet.nativeimage.c.Memory;
import goblet.nativeimage.c.Vm;
import goblet.nativeimage.c.Word;

/** An address of untyped memory. An object is stored there as its address, which holds while it is pinned. */
public interface Pointer extends UnsignedWord, PointerBase {
    default Object toObject() { return Vm.objectAt(rawValue()); }
    default Object toObjectNonNull() { return toObject(); }
    default <T> T toObject(Class<T> type, boolean nonNull) { return type.cast(toObject()); }

    default Pointer add(UnsignedWord other) { return Word.of(rawValue() + other.rawValue()); }
    default Pointer subtract(UnsignedWord other) { return Word.of(rawValue() - other.rawValue()); }
    default Pointer and(UnsignedWord other) { return Word.of(rawValue() & other.rawValue()); }
    default Pointer or(UnsignedWord other) { return Word.of(rawValue() | other.rawValue()); }

    default Pointer add(int other) { return Word.of(rawValue() + other); }
    default Pointer subtract(int other) { return Word.of(rawValue() - other); }
    default Pointer and(int other) { return Word.of(rawValue() & other); }
    default Pointer or(int other) { return Word.of(rawValue() | other); }

    default byte readByte(WordBase at) { return Memory.getByte(rawValue() + at.rawValue()); }
    default char readChar(WordBase at) { return (char) Memory.getShort(rawValue() + at.rawValue()); }
    default short readShort(WordBase at) { return Memory.getShort(rawValue() + at.rawValue()); }
    default int readInt(WordBase at) { return Memory.getInt(rawValue() + at.rawValue()); }
    default long readLong(WordBase at) { return Memory.getLong(rawValue() + at.rawValue()); }
    default float readFloat(WordBase at) { return Memory.getFloat(rawValue() + at.rawValue()); }
    default double readDouble(WordBase at) { return Memory.getDouble(rawValue() + at.rawValue()); }
    default <T extends WordBase> T readWord(WordBase at) { return Word.of(readLong(at)); }
    default Object readObject(WordBase at) { return Vm.objectAt(readLong(at)); }
    default void writeByte(WordBase at, byte value) { Memory.putByte(rawValue() + at.rawValue(), value); }
    default void writeChar(WordBase at, char value) { writeShort(at, (short) value); }
    default void writeShort(WordBase at, short value) { Memory.putShort(rawValue() + at.rawValue(), value); }
    default void writeInt(WordBase at, int value) { Memory.putInt(rawValue() + at.rawValue(), value); }
    default void writeLong(WordBase at, long value) { Memory.putLong(rawValue() + at.rawValue(), value); }
    default void writeFloat(WordBase at, float value) { Memory.putFloat(rawValue() + at.rawValue(), value); }
    default void writeDouble(WordBase at, double value) { Memory.putDouble(rawValue() + at.rawValue(), value); }
    default void writeWord(WordBase at, WordBase value) { writeLong(at, value.rawValue()); }
    default void writeObject(WordBase at, Object value) { writeLong(at, Vm.addressOf(value)); }

    default byte readByte(WordBase at, LocationIdentity id) { return readByte(at); }
    default char readChar(WordBase at, LocationIdentity id) { return readChar(at); }
    default short readShort(WordBase at, LocationIdentity id) { return readShort(at); }
    default int readInt(WordBase at, LocationIdentity id) { return readInt(at); }
    default long readLong(WordBase at, LocationIdentity id) { return readLong(at); }
    default float readFloat(WordBase at, LocationIdentity id) { return readFloat(at); }
    default double readDouble(WordBase at, LocationIdentity id) { return readDouble(at); }
    default Object readObject(WordBase at, LocationIdentity id) { return readObject(at); }
    default <T extends WordBase> T readWord(WordBase at, LocationIdentity id) { return readWord(at); }
    default void writeByte(WordBase at, byte value, LocationIdentity id) { writeByte(at, value); }
    default void writeChar(WordBase at, char value, LocationIdentity id) { writeChar(at, value); }
    default void writeShort(WordBase at, short value, LocationIdentity id) { writeShort(at, value); }
    default void writeInt(WordBase at, int value, LocationIdentity id) { writeInt(at, value); }
    default void writeLong(WordBase at, long value, LocationIdentity id) { writeLong(at, value); }
    default void writeFloat(WordBase at, float value, LocationIdentity id) { writeFloat(at, value); }
    default void writeDouble(WordBase at, double value, LocationIdentity id) { writeDouble(at, value); }
    default void writeObject(WordBase at, Object value, LocationIdentity id) { writeObject(at, value); }
    default void writeWord(WordBase at, WordBase value, LocationIdentity id) { writeWord(at, value); }
    default void initializeLong(WordBase at, long value, LocationIdentity id) { writeLong(at, value); }

    default int compareAndSwapInt(WordBase at, int expected, int value, LocationIdentity id) {
        return Memory.exchange(rawValue() + at.rawValue(), expected, value);
    }
    default long compareAndSwapLong(WordBase at, long expected, long value, LocationIdentity id) {
        return Memory.exchange(rawValue() + at.rawValue(), expected, value);
    }
    default <T extends WordBase> T compareAndSwapWord(WordBase at, T expected, T value, LocationIdentity id) {
        return Word.of(compareAndSwapLong(at, expected.rawValue(), value.rawValue(), id));
    }
    default Object compareAndSwapObject(WordBase at, Object expected, Object value, LocationIdentity id) {
        return Vm.objectAt(compareAndSwapLong(at, Vm.addressOf(expected), Vm.addressOf(value), id));
    }
    default boolean logicCompareAndSwapInt(WordBase at, int expected, int value, LocationIdentity id) {
        return compareAndSwapInt(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapLong(WordBase at, long expected, long value, LocationIdentity id) {
        return compareAndSwapLong(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapObject(WordBase at, Object expected, Object value, LocationIdentity id) {
        return compareAndSwapObject(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapWord(WordBase at, WordBase expected, WordBase value, LocationIdentity id) {
        return compareAndSwapWord(at, expected, value, id).rawValue() == expected.rawValue();
    }

    default byte readByte(int at) { return Memory.getByte(rawValue() + at); }
    default char readChar(int at) { return (char) Memory.getShort(rawValue() + at); }
    default short readShort(int at) { return Memory.getShort(rawValue() + at); }
    default int readInt(int at) { return Memory.getInt(rawValue() + at); }
    default long readLong(int at) { return Memory.getLong(rawValue() + at); }
    default float readFloat(int at) { return Memory.getFloat(rawValue() + at); }
    default double readDouble(int at) { return Memory.getDouble(rawValue() + at); }
    default <T extends WordBase> T readWord(int at) { return Word.of(readLong(at)); }
    default Object readObject(int at) { return Vm.objectAt(readLong(at)); }
    default void writeByte(int at, byte value) { Memory.putByte(rawValue() + at, value); }
    default void writeChar(int at, char value) { writeShort(at, (short) value); }
    default void writeShort(int at, short value) { Memory.putShort(rawValue() + at, value); }
    default void writeInt(int at, int value) { Memory.putInt(rawValue() + at, value); }
    default void writeLong(int at, long value) { Memory.putLong(rawValue() + at, value); }
    default void writeFloat(int at, float value) { Memory.putFloat(rawValue() + at, value); }
    default void writeDouble(int at, double value) { Memory.putDouble(rawValue() + at, value); }
    default void writeWord(int at, WordBase value) { writeLong(at, value.rawValue()); }
    default void writeObject(int at, Object value) { writeLong(at, Vm.addressOf(value)); }

    default byte readByte(int at, LocationIdentity id) { return readByte(at); }
    default char readChar(int at, LocationIdentity id) { return readChar(at); }
    default short readShort(int at, LocationIdentity id) { return readShort(at); }
    default int readInt(int at, LocationIdentity id) { return readInt(at); }
    default long readLong(int at, LocationIdentity id) { return readLong(at); }
    default float readFloat(int at, LocationIdentity id) { return readFloat(at); }
    default double readDouble(int at, LocationIdentity id) { return readDouble(at); }
    default Object readObject(int at, LocationIdentity id) { return readObject(at); }
    default <T extends WordBase> T readWord(int at, LocationIdentity id) { return readWord(at); }
    default void writeByte(int at, byte value, LocationIdentity id) { writeByte(at, value); }
    default void writeChar(int at, char value, LocationIdentity id) { writeChar(at, value); }
    default void writeShort(int at, short value, LocationIdentity id) { writeShort(at, value); }
    default void writeInt(int at, int value, LocationIdentity id) { writeInt(at, value); }
    default void writeLong(int at, long value, LocationIdentity id) { writeLong(at, value); }
    default void writeFloat(int at, float value, LocationIdentity id) { writeFloat(at, value); }
    default void writeDouble(int at, double value, LocationIdentity id) { writeDouble(at, value); }
    default void writeObject(int at, Object value, LocationIdentity id) { writeObject(at, value); }
    default void writeWord(int at, WordBase value, LocationIdentity id) { writeWord(at, value); }
    default void initializeLong(int at, long value, LocationIdentity id) { writeLong(at, value); }

    default int compareAndSwapInt(int at, int expected, int value, LocationIdentity id) {
        return Memory.exchange(rawValue() + at, expected, value);
    }
    default long compareAndSwapLong(int at, long expected, long value, LocationIdentity id) {
        return Memory.exchange(rawValue() + at, expected, value);
    }
    default <T extends WordBase> T compareAndSwapWord(int at, T expected, T value, LocationIdentity id) {
        return Word.of(compareAndSwapLong(at, expected.rawValue(), value.rawValue(), id));
    }
    default Object compareAndSwapObject(int at, Object expected, Object value, LocationIdentity id) {
        return Vm.objectAt(compareAndSwapLong(at, Vm.addressOf(expected), Vm.addressOf(value), id));
    }
    default boolean logicCompareAndSwapInt(int at, int expected, int value, LocationIdentity id) {
        return compareAndSwapInt(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapLong(int at, long expected, long value, LocationIdentity id) {
        return compareAndSwapLong(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapObject(int at, Object expected, Object value, LocationIdentity id) {
        return compareAndSwapObject(at, expected, value, id) == expected;
    }
    default boolean logicCompareAndSwapWord(int at, WordBase expected, WordBase value, LocationIdentity id) {
        return compareAndSwapWord(at, expected, value, id).rawValue() == expected.rawValue();
    }

    default <T extends WordBase> T readWordVolatile(int at, LocationIdentity id) {
        return Word.of(Memory.getVolatile(rawValue() + at));
    }
    default void writeWordVolatile(int at, WordBase value) { Memory.putVolatile(rawValue() + at, value.rawValue()); }
}

package org.graalvm.nativeimage.c.type;

import goblet.nativeimage.c.Memory;
import goblet.nativeimage.c.Vm;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.graalvm.nativeimage.PinnedObject;
import org.graalvm.word.PointerBase;
import org.graalvm.word.UnsignedWord;
import org.graalvm.word.WordFactory;

/** Converts strings and truth values. Text is in the default charset unless another is named. */
public final class CTypeConversion {
    private CTypeConversion() {}

    public interface CCharPointerHolder extends AutoCloseable {
        CCharPointer get();

        @Override
        void close();
    }

    /** As under GraalVM, the bytes stay where they are from their closing until the next collection. */
    private record PinnedBytes(PinnedObject bytes) implements CCharPointerHolder {
        @Override
        public CCharPointer get() {
            return bytes.getObject() == null ? WordFactory.nullPointer() : bytes.addressOfArrayElement(0);
        }

        @Override
        public void close() {
            bytes.close();
        }
    }

    /** An array of C strings, with a null pointer behind the last. */
    public static class CCharPointerPointerHolder implements AutoCloseable {
        private final List<CCharPointerHolder> strings = new ArrayList<>();
        private PinnedObject pointers;

        public CCharPointerPointerHolder() {}

        public CCharPointerPointer get() {
            return pointers == null ? WordFactory.nullPointer() : pointers.addressOfArrayElement(0);
        }

        @Override
        public void close() {
            strings.forEach(CCharPointerHolder::close);
            if (pointers != null) {
                pointers.close();
            }
        }
    }

    public static CCharPointerHolder toCBytes(byte[] bytes) {
        return new PinnedBytes(PinnedObject.create(bytes));
    }

    public static CCharPointerHolder toCString(CharSequence text) {
        return toCBytes(text == null ? null : terminated(text, Charset.defaultCharset()));
    }

    public static CCharPointerPointerHolder toCStrings(CharSequence[] texts) {
        var holder = new CCharPointerPointerHolder();
        if (texts != null) {
            var pointers = new long[texts.length + 1];
            for (int index = 0; index < texts.length; index++) {
                holder.strings.add(toCString(texts[index]));
                pointers[index] = holder.strings.getLast().get().rawValue();
            }
            holder.pointers = PinnedObject.create(pointers);
        }
        return holder;
    }

    public static UnsignedWord toCString(CharSequence text, CCharPointer buffer, UnsignedWord size) {
        return toCString(text, Charset.defaultCharset(), buffer, size);
    }

    /** Returns the bytes without the terminator. With no buffer and a size of zero, it only counts them. */
    public static UnsignedWord toCString(CharSequence text, Charset charset, CCharPointer buffer, UnsignedWord size) {
        if (text == null) {
            throw new IllegalArgumentException("the text is null");
        }
        byte[] bytes = terminated(text, charset);
        if (buffer.isNull() ? size.notEqual(0) : size.belowThan(bytes.length)) {
            throw new IllegalArgumentException("the buffer has no room for " + bytes.length + " bytes");
        } else if (buffer.isNonNull()) {
            Memory.write(buffer.rawValue(), bytes);
        }
        return WordFactory.unsigned(bytes.length - 1);
    }

    private static byte[] terminated(CharSequence text, Charset charset) {
        byte[] bytes = text.toString().getBytes(charset);
        return Arrays.copyOf(bytes, bytes.length + 1);
    }

    public static String toJavaString(CCharPointer text) {
        return toJavaString(text, length(text));
    }

    public static String toJavaString(CCharPointer text, UnsignedWord length) {
        return toJavaString(text, length, Charset.defaultCharset());
    }

    public static String toJavaString(CCharPointer text, UnsignedWord length, Charset charset) {
        return text.isNull() ? null : new String(Memory.read(text.rawValue(), length.rawValue()), charset);
    }

    public static String utf8ToJavaString(CCharPointer text) {
        return toJavaString(text, length(text), StandardCharsets.UTF_8);
    }

    private static UnsignedWord length(CCharPointer text) {
        long length = 0;
        while (text.isNonNull() && Memory.getByte(text.rawValue() + length) != 0) {
            length++;
        }
        return WordFactory.unsigned(length);
    }

    public static byte toCBoolean(boolean value) {
        return (byte) (value ? 1 : 0);
    }

    public static boolean toBoolean(int value) {
        return value != 0;
    }

    public static boolean toBoolean(PointerBase pointer) {
        return pointer.isNonNull();
    }

    public static ByteBuffer asByteBuffer(PointerBase address, int size) {
        return Vm.buffer(address.rawValue(), size).order(ByteOrder.nativeOrder());
    }
}

import java.lang.foreign.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.concurrent.*;

/** Memory outside the heap: unaligned and swapped access, a mapping, and a shared arena closed while in use. */
public class UnsafeMemory {
    public static void main(String[] args) throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(32).putLong(3, 0x0102030405060708L);
        int[] swapped = new int[4];
        direct.asIntBuffer().get(swapped);
        System.out.println(direct.getShort(5) + " " + java.util.Arrays.toString(swapped));

        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1 << 20);
        CountDownLatch reading = new CountDownLatch(1);
        Thread reader = new Thread(() -> {
            try {
                for (long offset = 0; ; offset = (offset + 4096) % segment.byteSize()) {
                    segment.get(ValueLayout.JAVA_INT, offset);
                    reading.countDown();
                }
            } catch (IllegalStateException e) {
                System.out.println("closed");
            }
        });
        reader.start();
        reading.await();
        arena.close();
        reader.join();

        try (FileChannel file = FileChannel.open(Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            System.out.println(mapped.put(9000, (byte) 5).get(9000));
        }
    }
}

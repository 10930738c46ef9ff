import com.sun.management.HotSpotDiagnosticMXBean;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import java.io.*;
import java.lang.management.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import javax.imageio.ImageIO;

/** Parts of the library that few programs use. It needs {@code jdk.internal.reflect} to be opened. */
public class Main {
    static class Unloaded {
        static int field;
        static void method() {}
    }

    static class Specimen {
        Runnable run() {
            Unloaded.method();
            return () -> System.out.println(Unloaded.field + 1e10);
        }
    }

    static void constantPool() throws Exception {
        Method getter = Class.class.getDeclaredMethod("getConstantPool");
        getter.setAccessible(true);
        Object pool = getter.invoke(Specimen.class);
        int size = (int) pool.getClass().getMethod("getSize").invoke(pool);
        for (String name : "Tag MemberRefInfo Field Field+ Method+ Class+".split(" ")) {
            Method method = pool.getClass().getMethod("get" + name.replace("+", "") + "At" + (name.endsWith("+") ? "IfLoaded" : ""), int.class);
            // goblet numbers the constants anew, and has none for what only spells out the others.
            var found = new TreeSet<String>();
            for (int index = 1; index < size; index++) {
                try {
                    String text = Arrays.deepToString(new Object[] {method.invoke(pool, index)});
                    // Which of the library's classes are loaded differs from one VM to the next.
                    if (!name.endsWith("+") || text.contains("Main")) found.add(text);
                } catch (InvocationTargetException e) {
                    if (!(e.getCause() instanceof IllegalArgumentException)) throw e;
                }
            }
            found.removeAll(Set.of("[UTF8]", "[NAMEANDTYPE]", "[INVALID]"));
            System.out.println(name + " " + found);
        }
    }

    static void pixels() throws IOException {
        var image = new BufferedImage(3, 3, BufferedImage.TYPE_INT_ARGB);
        image.setRGB(1, 2, 0x80123456);
        var file = new ByteArrayOutputStream();
        ImageIO.write(image, "png", file);
        System.out.println(ImageIO.read(new ByteArrayInputStream(file.toByteArray())).getRGB(1, 2) + " " + new Rectangle(1, 2, 3, 4).getSize());
    }

    static void dump() throws Exception {
        var sleeper = Thread.ofVirtual().name("sleeper").start(() -> LockSupport.park(List.of()));
        while (sleeper.getState() != Thread.State.WAITING) Thread.sleep(1);
        Path file = Path.of("threads" + ProcessHandle.current().pid()).toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Files.readAllLines(file).stream().dropWhile(line -> !line.contains("sleeper")).takeWhile(line -> !line.isEmpty())
                .forEach(line -> System.out.println(line.replaceAll("#\\d+|@\\w+|\\d{4}-.*", "")));
    }

    public static void main(String[] args) throws Exception {
        constantPool();
        pixels();
        dump();
        var weak = new java.lang.ref.WeakReference<>(new Object());
        System.gc();
        System.out.println("collected " + weak.refersTo(null));
    }
}

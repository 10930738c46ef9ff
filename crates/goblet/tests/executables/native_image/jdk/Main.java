import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Delete;
import com.oracle.svm.core.annotate.Inject;
import com.oracle.svm.core.annotate.InjectAccessors;
import com.oracle.svm.core.annotate.RecomputeFieldValue;
import com.oracle.svm.core.annotate.RecomputeFieldValue.Kind;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import java.sql.Time;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.StringTokenizer;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.zip.ZipEntry;

/** The program's own substitutions of the JDK. */
public class Main {
    static final class Early {
        static final String SEEN = "ab".repeat(7);
    }

    public static void main(String[] arguments) {
        System.out.println(Early.SEEN + ", then " + "ab".repeat(7) + " " + Time.valueOf("noon").getTime());
        System.out.println(((Target_ArrayList) (Object) new ArrayList<>(List.of(1, 2, 3))).size);
        var thread = new Thread("worker");
        System.out.println(thread + " " + thread + " " + thread.getName());
        System.out.println(new StringTokenizer("a b;c").nextToken());
        System.out.println(new ZipEntry("entry").getComment());
        System.out.println(Target_LocaleUtils.isAlphaString("abc") + " " + Level.FINEST.getName());
        for (Runnable removed : List.<Runnable>of(UUID::randomUUID, () -> UUID.fromString(""))) {
            try {
                removed.run();
            } catch (UnsupportedOperationException e) {
                System.out.println(e.getMessage());
            }
        }
        var bits = BitSet.valueOf(new long[] {6});
        System.out.println(bits + " " + bits.length() + " " + bits.size() + " " + bits.get(1, 3));
        System.out.println(Main.class.getClassLoader().getName() + " " + Boolean.getBoolean("yes"));
    }
}

/** Hidden from the JDK by its loader, its module and its access. */
record Note(String text) {
    interface Source {
        Note next();
    }

    private String framed() {
        return "<" + text + ">";
    }

    static String show(Source source) {
        return source.next().framed();
    }
}

/** Both booting and linking call this method. The substitute's lambdas have the program's classes in their types. */
@TargetClass(String.class)
final class Target_String {
    @Alias
    private byte[] value;

    @Substitute
    String repeat(int count) {
        var note = new Note(this + "*" + count + "/" + value.length);
        Supplier<String> text = note::text;
        return count == 7 ? Note.show(() -> note) + text.get().length()
                : String.join("", Collections.nCopies(count, toString()));
    }
}

/** The platform loader's classes are verified. */
@TargetClass(Time.class)
final class Target_Time {
    @Substitute
    static Time valueOf(String text) {
        return new Time(text.length()) {};
    }
}

/** The boot calls it before there are modules. */
@TargetClass(Boolean.class)
final class Target_Boolean {
    @Substitute
    static boolean getBoolean(String name) {
        return name.equals("yes");
    }
}

@TargetClass(ArrayList.class)
final class Target_ArrayList {
    @Alias
    int size;
}

@TargetClass(Thread.class)
final class Target_Thread {
    @Inject
    long shown;

    @Substitute
    @Override
    public String toString() {
        return "#" + ++shown;
    }
}

@TargetClass(StringTokenizer.class)
final class Target_StringTokenizer {
    @Alias
    Target_StringTokenizer(String text, String delimiters, boolean returnsDelimiters) {}

    @Substitute
    Target_StringTokenizer(String text) {
        this(text, ";", false);
    }
}

@TargetClass(ZipEntry.class)
final class Target_ZipEntry {
    @Alias
    @InjectAccessors(Comment.class)
    String comment;

    static final class Comment {
        static String get(ZipEntry entry) {
            return "about " + entry.getName();
        }
    }
}

@TargetClass(Level.class)
final class Target_Level {
    @Alias
    @RecomputeFieldValue(kind = Kind.FromAlias)
    static Level FINEST = new Level("TRACE", 300) {};
}

/** The method is not public, and its package is not exported. */
@TargetClass(className = "sun.util.locale.LocaleUtils")
final class Target_LocaleUtils {
    @Alias
    static native boolean isAlphaString(String text);
}

@TargetClass(UUID.class)
final class Target_UUID {
    @Substitute
    static UUID randomUUID() {
        throw new UnsupportedOperationException("no chance");
    }

    @Delete
    static native UUID fromString(String text);
}

@TargetClass(value = Runtime.class, onlyWith = Target_Runtime.Asked.class)
final class Target_Runtime {
    @Substitute
    long freeMemory() {
        return 1;
    }

    static final class Asked implements BooleanSupplier {
        @Override
        public boolean getAsBoolean() {
            return "native".equals(System.getProperty("also"));
        }
    }
}

@TargetClass(value = Integer.class, onlyWith = Target_Integer.Asked.class)
final class Target_Integer {
    @Substitute
    static int bitCount(int bits) {
        return 1;
    }

    static final class Asked implements BooleanSupplier {
        @Override
        public boolean getAsBoolean() {
            return "intrinsic".equals(System.getProperty("also"));
        }
    }
}

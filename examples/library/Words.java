import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.graalvm.nativeimage.IsolateThread;
import org.graalvm.nativeimage.c.function.CEntryPoint;
import org.graalvm.nativeimage.c.type.CCharPointer;
import org.graalvm.nativeimage.c.type.CConst;
import org.graalvm.nativeimage.c.type.CTypeConversion;
import org.graalvm.word.UnsignedWord;

/** Counts words for programs in other languages. Each isolate has its own counts. */
public final class Words {
    private static final Map<String, Integer> COUNTS = new HashMap<>();

    private Words() {}

    @CEntryPoint(name = "words_add", documentation = "Counts the words of a text. Returns how many differ so far.")
    static synchronized int add(IsolateThread thread, @CConst CCharPointer text) {
        for (String word : CTypeConversion.toJavaString(text).toLowerCase(Locale.ROOT).split("\\P{L}+")) {
            if (!word.isEmpty()) {
                COUNTS.merge(word, 1, Integer::sum);
            }
        }
        return COUNTS.size();
    }

    @CEntryPoint(name = "words_top", exceptionHandler = MinusOne.class,
            documentation = "Copies the commonest word. Returns its count, or -1 if there is none or no room for it.")
    static synchronized int top(IsolateThread thread, CCharPointer buffer, UnsignedWord size) {
        var top = COUNTS.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow();
        CTypeConversion.toCString(top.getKey(), buffer, size);
        return top.getValue();
    }

    private static final class MinusOne implements CEntryPoint.ExceptionHandler {
        static int handle(Throwable thrown) {
            return -1;
        }
    }
}

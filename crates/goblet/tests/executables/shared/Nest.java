import java.nio.file.*;
import java.util.*;
import org.graalvm.nativeimage.*;
import org.graalvm.nativeimage.c.function.*;
import org.graalvm.nativeimage.c.function.CEntryPoint.IsolateThreadContext;
import org.graalvm.nativeimage.c.struct.*;
import org.graalvm.nativeimage.c.type.*;
import org.graalvm.word.*;

/** An executable that uses words, C functions and isolates, and needs no C compiler. */
public class Nest {
    static int count;
    static CIntPointer unset;

    @RawStructure
    interface Node extends PointerBase {
        @RawField byte getTag();
        @RawField void setTag(byte tag);
        @RawField Node getNext();
        @RawField void setNext(Node next);
    }

    interface Comparison extends CFunctionPointer {
        @InvokeCFunctionPointer int call(CIntPointer left, CIntPointer right, IsolateThread thread);
    }

    interface Reader {
        byte read(Node node);
    }

    static final CEntryPointLiteral<Comparison> COMPARE =
            CEntryPointLiteral.create(Nest.class, "compare", CIntPointer.class, CIntPointer.class, IsolateThread.class);

    @CFunction static native UnsignedWord strlen(CCharPointer text);
    @CFunction static native double cbrt(double value);
    @CFunction static native int snprintf(CCharPointer to, UnsignedWord size, CCharPointer format, double real, long whole);
    @CFunction("qsort_r") static native void sort(PointerBase first, long count, long size, Comparison by, IsolateThread thread);
    @CFunction static native void absent();

    @CEntryPoint
    static int compare(CIntPointer left, CIntPointer right, IsolateThread thread) {
        System.gc();
        return Integer.compare(left.read(), right.read());
    }

    @CEntryPoint
    static ObjectHandle copy(IsolateThread thread, CCharPointer text) {
        return ObjectHandles.getGlobal().create(CTypeConversion.toJavaString(text));
    }

    static ObjectHandle send(IsolateThread to, String text) {
        try (var holder = CTypeConversion.toCString(text)) {
            return copy(to, holder.get());
        }
    }

    @CEntryPoint
    static ObjectHandle shout(@IsolateThreadContext IsolateThread thread, IsolateThread caller, ObjectHandle handle) {
        String text = ObjectHandles.getGlobal().get(handle);
        ObjectHandles.getGlobal().destroy(handle);
        return send(caller, text.toUpperCase() + " " + ++count + " " + System.getProperty("colour"));
    }

    static long sum(int rounds) {
        long sum = 0;
        for (int round = 0; round < rounds; round++) {
            CLongPointer cell = StackValue.get(2, CLongPointer.class);
            cell.addressOf(1).write(round);
            sum += ((Pointer) cell).readLong(8);
        }
        return sum;
    }

    static void words() {
        UnsignedWord large = WordFactory.unsigned(-1L);
        SignedWord negative = (SignedWord) large;
        System.out.println(large.aboveThan(1) + " " + negative.lessThan(1) + " " + large.unsignedShiftRight(60).rawValue()
                + " " + WordFactory.unsigned(-1).rawValue() + " " + unset.isNull() + " " + sum(1_000_000));
        Node[][] nodes = new Node[1][2];
        nodes[0][0] = StackValue.get(Node.class);
        nodes[0][0].setTag((byte) -3);
        nodes[0][0].setNext(nodes[0][1]);
        Reader reader = Node::getTag;
        System.out.println(reader.read(nodes[0][0]) + " " + nodes[0][0].getNext().isNull() + " " + SizeOf.get(Node.class));
    }

    static void functions() {
        CCharPointer buffer = StackValue.get(40);
        try (var format = CTypeConversion.toCString("%.1f %ld"); var words = CTypeConversion.toCStrings(new String[] {"a", "bc"})) {
            for (int round = 0; round < 2; round++) snprintf(buffer, WordFactory.unsigned(40), format.get(), cbrt(27), 1L << 40);
            System.out.println(CTypeConversion.toJavaString(buffer) + " " + strlen(words.get().read(1)).rawValue()
                    + " " + words.get().read(2).isNull() + " " + (char) CTypeConversion.asByteBuffer(buffer, 1).get());
        }
        int[] numbers = {3, -1, 2, 0};
        try (var pinned = PinnedObject.create(numbers)) {
            CIntPointer first = pinned.addressOfArrayElement(0);
            sort(first, 4, 4, COMPARE.getFunctionPointer(), CurrentIsolate.getCurrentThread());
            System.out.println(Arrays.toString(numbers) + " " + (((Pointer) pinned.addressOfObject()).toObject() == numbers)
                    + " " + COMPARE.getFunctionPointer().call(first, first.addressOf(1), CurrentIsolate.getCurrentThread()));
        }
        try {
            absent();
        } catch (UnsatisfiedLinkError error) {
            System.out.println(error.getMessage().split(";")[0]);
        }
    }

    static void isolates() throws Exception {
        count = 100;
        for (String colour : List.of("teal", "red")) {
            var parameters = new Isolates.CreateIsolateParameters.Builder().appendArgument("-Dcolour=" + colour).build();
            IsolateThread inner = Isolates.createIsolate(parameters);
            Isolate isolate = Isolates.getIsolate(inner);
            var other = new Thread(() -> {
                IsolateThread thread = Isolates.attachCurrentThread(isolate);
                shout(thread, CurrentIsolate.getCurrentThread(), send(thread, "first"));
                Isolates.detachThread(thread);
            });
            other.start();
            other.join();
            ObjectHandle answer = shout(inner, CurrentIsolate.getCurrentThread(), send(inner, "hello"));
            Isolates.tearDownIsolate(inner);
            System.out.println(ObjectHandles.getGlobal().<String>get(answer) + " " + count);
        }
        try {
            Isolates.tearDownIsolate(CurrentIsolate.getCurrentThread());
        } catch (Isolates.IsolateException refused) {
            System.out.println("refused");
        }
    }

    public static void main(String[] arguments) throws Exception {
        words();
        functions();
        isolates();
        ProcessProperties.setArgumentVectorProgramName("nest");
        VMRuntime.dumpHeap("heap.hprof", true);
        System.out.println(ProcessProperties.getArgumentVectorProgramName() + " " + ProcessProperties.setLocale("LC_TIME", "C")
                + " " + ProcessProperties.getObjectFile("qsort_r").contains("libc") + " " + (Files.size(Path.of("heap.hprof")) > 0));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        VMRuntime.shutdown();
        ProcessProperties.exec(Path.of("/bin/sh"), new String[] {"sh", "-c", "echo $WORD"}, Map.of("WORD", "replaced"));
    }
}

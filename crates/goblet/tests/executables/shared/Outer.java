/** Runs on HotSpot, whose own null checks and safepoints need their faults. */
public class Outer {
    static int[] nothing;

    static native long create();

    static native int nulls(long thread, int rounds);

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        long thread = create(), inside = 0, outside = 0;
        for (int round = 0; round < 300_000; round++) {
            try {
                outside += (round % 1000 == 0 ? nothing : new int[0]).length;
            } catch (NullPointerException expected) {
                outside++;
                inside += nulls(thread, 10_000);
            }
        }
        System.out.println(inside + " " + outside);
    }
}

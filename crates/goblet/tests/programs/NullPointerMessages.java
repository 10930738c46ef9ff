/** A {@code NullPointerException} says what failed and which expression was null. */
public class NullPointerMessages {
    static NullPointerMessages shared;
    static int[][] grid = new int[3][];
    NullPointerMessages next;
    Object[] items;
    long wide;

    static String nothing(int a, String[] b, StringBuilder c) { return null; }
    void onThis() { next.next = null; }
    static void onParameter(long skipped, String text) { text.length(); }
    static void onReassigned(String text) { text = null; text.length(); }
    static void onEither(boolean which, String a, String b) { (which ? a : b).length(); }
    static void throwing(RuntimeException e) { throw e; }

    static void report(Runnable action) {
        try {
            action.run();
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) {
        NullPointerMessages first = new NullPointerMessages();
        report(() -> shared.wide++);
        report(() -> first.next.wide = 1L);
        report(first::onThis);
        report(() -> onParameter(1, null));
        report(() -> onReassigned(""));
        report(() -> onEither(true, null, null));
        report(() -> throwing(null));
        report(() -> grid[1][0] = 2);
        report(() -> { int i = 2; System.out.println(grid[i][i]); });
        report(() -> { int i = 1; System.out.println(grid[i + 1].length); });
        report(() -> first.items[0] = "");
        report(() -> nothing(1, null, null).indexOf("a", 2));
        report(() -> { synchronized (first.next) { first.wide++; } });
        report(() -> { Integer boxed = null; first.wide = boxed; });
        report(() -> { Object text = null; ((CharSequence) text).subSequence(0, 1); });
        report(() -> ((double[]) null)[0]++);
        report(() -> { byte[] bytes = null; bytes[300] = 1; });
        report(() -> {
            first.next = first;
            first.next.next.next.next.next.next.items.clone();
        });
        report(() -> { throw new NullPointerException(); });
        report(() -> { throw new NullPointerException("given"); });
        report(() -> System.arraycopy(null, 0, null, 0, 0));
    }
}

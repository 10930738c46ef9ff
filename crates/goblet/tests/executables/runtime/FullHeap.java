/** Escape analysis would allocate these objects only on a rare path, where the heap turns out to be full. */
public class Main {
    static final Object LOCK = new Object();
    static Object[] chain;
    static Object kept;
    static boolean isBusy;

    static void underMonitor(boolean isRare) {
        long[] numbers = new long[16];
        synchronized (LOCK) {
            if (isRare) kept = numbers;
        }
    }

    static void underFinally(boolean isRare) {
        long[] numbers = new long[16];
        isBusy = true;
        try {
            if (isRare) kept = numbers;
        } finally {
            isBusy = false;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 5000; i++) {
            underMonitor(false);
            underFinally(i % 8 == 0);
        }
        kept = Thread.holdsLock(LOCK);
        try {
            while (true) chain = new Object[] {chain};
        } catch (OutOfMemoryError _) {
        }
        try {
            underMonitor(true);
        } catch (OutOfMemoryError _) {
        }
        try {
            underFinally(true);
        } catch (OutOfMemoryError _) {
        }
        chain = null;
        System.out.println("monitor held: " + Thread.holdsLock(LOCK));
        System.out.println("finally skipped: " + isBusy);
    }
}

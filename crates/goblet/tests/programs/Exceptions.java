// stress: few-registers collect

/** Throwing, catching and finally across small methods that a compiler inlines, with their stack traces. */
public class Exceptions {
    static int[] table = {1, 2, 3};
    static final Object LOCK = new Object();
    Exceptions next;
    int value;

    record Resource(String name) implements AutoCloseable {
        @Override
        public void close() {
            throw new IllegalStateException("closing " + name);
        }
    }

    static int fail(int kind, Exceptions object, Object other) {
        return switch (kind) {
            case 0 -> object.next.value;
            case 1 -> table[kind + 2];
            case 2 -> kind / (kind - 2);
            case 3 -> (Integer) other;
            case 4 -> new int[-kind].length;
            case 5 -> throw new UnsupportedOperationException("explicit");
            case 6 -> object.next.hashCode();
            case 7 -> (int) (5L % (kind - 7));
            case 8 -> throw null;
            default -> kind;
        };
    }

    static int locked(int kind) {
        synchronized (LOCK) {
            return fail(kind, new Exceptions(), "text") + 1;
        }
    }

    static int guarded(int kind, StringBuilder log) {
        try {
            return locked(kind);
        } catch (ArithmeticException e) {
            log.append("rethrown ");
            throw e;
        } finally {
            log.append("finally ");
        }
    }

    static void print(Throwable thrown) {
        System.out.println(thrown.getClass().getName());
        for (StackTraceElement frame : thrown.getStackTrace()) {
            System.out.println("  " + frame);
        }
    }

    /** The handler sees each variable as it was at the instruction that threw. */
    static String progress(int[] data, int divisor) {
        int step = 0;
        long sum = 0;
        double scaled = 1;
        String last = "none";
        try {
            for (int i = 0; i <= 3; i++) {
                step++;
                sum += data[i];
                last = "item" + i;
                scaled *= 1.5;
                sum += 12 / (divisor - i);
            }
        } catch (NullPointerException | IndexOutOfBoundsException e) {
            step += 100;
        } catch (RuntimeException e) {
            step += 200;
        }
        return step + " " + sum + " " + scaled + " " + last;
    }

    static int overridden() {
        for (int i = 0; ; i++) {
            try {
                try {
                    if (i < 2) throw new Error();
                    return i;
                } finally {
                    if (i < 3) continue;
                }
            } finally {
                table[0] += 10;
            }
        }
    }

    static void descend(int depth) throws Exception {
        if (depth == 0) throw new Exception("bottom");
        try {
            descend(depth - 1);
        } catch (RuntimeException e) {
            System.out.println("wrong handler");
        }
    }

    static void message(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < 10; kind++) {
            var log = new StringBuilder();
            try {
                System.out.println(guarded(kind, log));
            } catch (RuntimeException e) {
                print(e);
            }
            System.out.println(log + "locked=" + Thread.holdsLock(LOCK));
        }
        System.out.println(progress(null, 9) + "; " + progress(table, 9) + "; " + progress(table, 1) + "; " + progress(new int[4], 9));
        System.out.println(overridden() + " " + table[0]);
        try (var first = new Resource("first"); var second = new Resource("second")) {
            descend(2000);
        } catch (Exception e) {
            System.out.println(e + " " + e.getStackTrace().length + " " + java.util.Arrays.toString(e.getSuppressed()));
        }
        for (int kind : new int[] {1, 2, 3, 4, 7}) {
            message(() -> fail(kind, null, "text"));
        }
        message(() -> new Exceptions().next.value++);
        message(() -> new Exceptions().next.toString());
        message(() -> (new int[1][])[0][1] = 2);
        Runnable hidden = () -> print(new Throwable());
        hidden.run();
        System.out.println(StackWalker.getInstance().walk(frames -> frames.map(Object::toString).toList()).toString());
    }
}

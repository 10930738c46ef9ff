import java.util.Arrays;

/** The checks of {@code System.arraycopy}, with their messages, and a copy that stops part-way. */
public class ArrayCopyErrors {
    static void copy(Object from, int start, Object to, int at, int length) {
        try {
            System.arraycopy(from, start, to, at, length);
            System.out.println("copied");
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) {
        Object[] operands = {null, "text", new int[4], new long[4], new String[4], new int[4][]};
        for (Object from : operands) {
            for (Object to : operands) copy(from, 0, to, 0, 1);
        }
        for (Object array : new Object[] {new byte[4], new String[4]}) {
            copy(array, -1, array, 0, 1);
            copy(array, 0, array, -1, 1);
            copy(array, 0, array, 0, -1);
            copy(array, 2, array, 0, 3);
            copy(array, 0, array, 2, 3);
            copy(array, Integer.MAX_VALUE, array, 0, Integer.MAX_VALUE);
            copy(array, 4, array, 4, 0);
        }
        String[] strings = new String[4];
        copy(new Object[] {"a", null, 3, "d"}, 0, strings, 0, 4);
        System.out.println(Arrays.toString(strings));
        copy(new Integer[] {1}, 0, strings, 0, 1);
        Object[] overlapping = {1, 2, 3, 4};
        copy(overlapping, 0, overlapping, 1, 3);
        System.out.println(Arrays.toString(overlapping));
    }
}

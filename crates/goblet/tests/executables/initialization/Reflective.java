import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;

/** Reflection changes private and final fields, and a class named Late… then reads them. */
public class Main {
    record Point(int x) {}

    static class EarlyReader { static final int VALUE = Settings.POINT.x(); }
    static class LatePrivate { static final int VALUE = Settings.limit(); }
    static class LateTable { static final int VALUE = Settings.first(); }
    static class LateFinal { static final int VALUE = Settings.ONE.size; }
    static class LateLookUp {
        static boolean isOpen = true;

        static {
            try {
                MethodHandles.privateLookupIn(String.class, MethodHandles.lookup());
            } catch (IllegalAccessException e) {
                isOpen = false;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (Field field : Settings.class.getDeclaredFields()) {
            field.setAccessible(true);
            if (field.getType() == int.class) field.setInt(Settings.ONE, 7);
            if (field.get(Settings.ONE) instanceof int[] table) table[0] = 7;
        }
        System.out.println(EarlyReader.VALUE + " " + LatePrivate.VALUE + " " + LateTable.VALUE + " " + LateFinal.VALUE + " " + LateLookUp.isOpen);
    }
}

class Settings {
    static final Settings ONE = new Settings(1);
    static final Main.Point POINT = new Main.Point(1);
    private static int limit = 1;
    private static final int[] TABLE = {1};
    final int size;

    Settings(int size) { this.size = size; }
    static int limit() { return limit; }
    static int first() { return TABLE[0]; }
}

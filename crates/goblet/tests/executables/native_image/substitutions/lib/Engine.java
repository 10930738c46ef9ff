package lib;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.List;

/** A library that knows nothing of executables. */
public class Engine extends Part {
    public static final String AT_BUILD_TIME = new Engine().describe();
    public static final String MODE_IN_BUILD = Options.mode;
    public static final List<String> LOG = new ArrayList<>(List.of("from the build"));
    public static String host = "the build's host";

    private final int power;
    private static List<String> cache = List.of("stale");

    public Engine() {
        power = 3;
    }

    public Engine(int power) {
        this.power = power;
    }

    private String generate() {
        return "generated";
    }

    private int doubled() {
        return 2 * power;
    }

    public String describe() {
        return generate();
    }

    public static List<String> cache() {
        return cache;
    }

    public static native String version();

    public String debug() {
        return "debugging";
    }

    public static String platform() {
        return "plain Java";
    }

    public String inherited() {
        return "";
    }

    /** The ranges of its variables and of its type annotation end where its code does. */
    public static int pick(List<String> names, int index) {
        switch (index) {
            case 0:
                return 1;
            default:
                @Checked Error error = new Error(names.toString());
                throw error;
        }
    }

    @Target(ElementType.TYPE_USE)
    @interface Checked {}

    /** Initialized at run time. */
    public static class Options {
        public static String mode = System.getProperty("mode", "default");
    }
}

class Part extends ArrayList<String> {
    private static int made = 5;
    private final int serial = Integer.parseInt("7");

    private String wear() {
        return "worn";
    }
}

package lib;

import java.util.ArrayList;
import java.util.List;

/** A library that knows nothing of executables. */
public class Engine extends Part {
    public static final String AT_BUILD_TIME = new Engine().describe();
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

    /** Initialized at run time. */
    public static class Options {
        public static String mode = System.getProperty("mode", "default");
    }
}

class Part {}

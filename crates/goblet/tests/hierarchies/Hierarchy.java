import java.io.*;
import java.util.*;

/** Class files, and the uses to make of them. {@link Generator} writes these and {@link Runner} reads them. */
record Hierarchy(int seed, List<Type> types, int[] sharedFrom, List<Probe> probes) {
    /** The class that descriptors name. Loader {@code i} gets it from loader {@code sharedFrom[i]}, so loaders may disagree. */
    static final String SHARED = "gen.Shared";
    /** Receivers that are no instance of a type. */
    static final int NULL = -1, STRING = -2;

    record Type(String name, int loader, byte[] bytes) { }

    enum Route { BYTECODE, REFLECTION, FIND_VIRTUAL, FIND_SPECIAL, FIND_STATIC }

    /**
     * With {@code BYTECODE}, {@code member} is a static method of the caller that takes a receiver. Otherwise it is a
     * method to look up in the named type. Probes with one {@code constant} share an entry of the caller's pool.
     */
    record Probe(Route route, int caller, int named, String member, String constant, String description, int[] receivers) { }

    void write(DataOutputStream out) throws IOException {
        write(out, seed, types.size(), probes.size());
        write(out, sharedFrom);
        for (Type type : types) {
            out.writeUTF(type.name);
            write(out, type.loader, type.bytes.length);
            out.write(type.bytes);
        }
        for (Probe probe : probes) {
            write(out, probe.route.ordinal(), probe.caller, probe.named);
            for (String text : List.of(probe.member, probe.constant, probe.description)) out.writeUTF(text);
            write(out, probe.receivers);
        }
    }

    static Hierarchy read(DataInputStream in) throws IOException {
        int[] head = numbers(in);
        Hierarchy hierarchy = new Hierarchy(head[0], new ArrayList<>(), numbers(in), new ArrayList<>());
        while (hierarchy.types.size() < head[1]) {
            String name = in.readUTF();
            int[] numbers = numbers(in);
            hierarchy.types.add(new Type(name, numbers[0], in.readNBytes(numbers[1])));
        }
        while (hierarchy.probes.size() < head[2]) {
            int[] numbers = numbers(in);
            hierarchy.probes.add(new Probe(Route.values()[numbers[0]], numbers[1], numbers[2], in.readUTF(), in.readUTF(), in.readUTF(), numbers(in)));
        }
        return hierarchy;
    }

    private static void write(DataOutputStream out, int... numbers) throws IOException {
        out.writeByte(numbers.length);
        for (int number : numbers) out.writeInt(number);
    }

    private static int[] numbers(DataInputStream in) throws IOException {
        int[] numbers = new int[in.readByte()];
        for (int i = 0; i < numbers.length; i++) numbers[i] = in.readInt();
        return numbers;
    }
}

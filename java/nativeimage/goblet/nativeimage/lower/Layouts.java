package goblet.nativeimage.lower;

import java.lang.classfile.TypeKind;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.struct.CPointerTo;
import org.graalvm.nativeimage.c.struct.CStruct;
import org.graalvm.nativeimage.c.struct.RawField;
import org.graalvm.nativeimage.c.struct.RawPointerTo;
import org.graalvm.nativeimage.c.struct.RawStructure;

/** What the pointer types point to: its name in C, its size, and where its fields are. */
final class Layouts {
    /** The types that need no C compiler. */
    private static final Map<String, Integer> SIZES = Map.of(
            "(un)?signed char|char|u?int8_t", 1,
            "(unsigned )?short|u?int16_t", 2,
            "(unsigned )?int|float|u?int32_t", 4,
            "(unsigned )?long( long)?|double|s?size_t|u?int(64|ptr)_t|.*\\*", 8);

    /** Some bytes at an offset, or with a size of zero some bits. */
    record Place(long offset, int size, boolean isSigned, int firstBit, int lastBit) {
        Place(long offset, long size, boolean isSigned) {
            this(offset, (int) size, isSigned, 0, 0);
        }
    }

    private final Contexts contexts;
    private final List<Class<?>> types = new ArrayList<>();

    Layouts(Contexts contexts) {
        this.contexts = contexts;
    }

    void add(Class<?> type) {
        types.add(type);
    }

    /** The type itself or the nearest supertype that says what it points to, or null. */
    static Class<?> described(Class<?> type) {
        var marks = Stream.of(CStruct.class, CPointerTo.class, RawStructure.class, RawPointerTo.class);
        return marks.anyMatch(type::isAnnotationPresent) ? type : parent(type).orElse(null);
    }

    private static Optional<Class<?>> parent(Class<?> type) {
        return Stream.of(type.getInterfaces()).<Class<?>>map(Layouts::described).filter(Objects::nonNull).findFirst();
    }

    /** The name in C of what {@code type} points to. */
    static String target(Class<?> type) {
        Class<?> described = described(type);
        CStruct struct = described == null ? null : described.getAnnotation(CStruct.class);
        CPointerTo pointer = described == null ? null : described.getAnnotation(CPointerTo.class);
        if (struct != null) {
            String name = struct.value().isEmpty() ? described.getSimpleName() : struct.value();
            return struct.addStructKeyword() ? "struct " + name : name;
        } else if (pointer != null) {
            return pointer.nameOfCType().isEmpty() ? target(pointer.value()) + "*" : pointer.nameOfCType();
        }
        return described != null && described.isAnnotationPresent(RawPointerTo.class) ? "void*" : "void";
    }

    /** By binary name. */
    Map<String, Integer> sizes() {
        var sizes = new TreeMap<String, Integer>();
        for (Class<?> type : types) {
            Class<?> described = described(type);
            CStruct struct = described == null ? null : described.getAnnotation(CStruct.class);
            boolean isComplete = struct != null ? !struct.isIncomplete()
                    : described != null && (knownSize(target(type)) > 0 || described.getDeclaredMethods().length > 0);
            if (isComplete && contexts.of(described).obstacle == null) {
                sizes.put(type.getName(), (int) size(type));
            }
        }
        return sizes;
    }

    private static int knownSize(String name) {
        return SIZES.keySet().stream().filter(name::matches).mapToInt(SIZES::get).sum();
    }

    long size(Class<?> type) {
        Class<?> described = described(type);
        RawStructure raw = described.getAnnotation(RawStructure.class);
        if (raw != null) {
            int size = (int) (end(rawFields(described)) + 7 & ~7);
            boolean isPlain = raw.sizeProvider() == IntUnaryOperator.class;
            return isPlain ? size : Values.instantiate(raw.sizeProvider()).applyAsInt(size);
        }
        String name = target(type);
        return knownSize(name) > 0 ? knownSize(name) : contexts.of(described).number("sizeof(" + name + ")");
    }

    Place element(Class<?> type) {
        String name = target(type);
        boolean isSigned = knownSize(name) > 0 ? !name.startsWith("u")
                : contexts.of(described(type)).about(name, 0xff, "goblet_it < 0") != 0;
        return new Place(0, size(type), isSigned);
    }

    long offset(Class<?> type, String field) {
        Class<?> described = described(type);
        if (!described.isAnnotationPresent(RawStructure.class)) {
            return contexts.of(described).number("offsetof(" + target(type) + ", " + field + ")");
        }
        return field(type, field).offset;
    }

    /** Null if a raw structure lacks it. */
    Place field(Class<?> type, String name) {
        Class<?> described = described(type);
        if (described.isAnnotationPresent(RawStructure.class)) {
            return rawFields(described).get(name);
        }
        Query query = contexts.of(described);
        long size = query.about(target(type), 0, "sizeof goblet_it." + name);
        return new Place(offset(type, name), size, query.about(target(type), 0xff, "goblet_it." + name + " < 0") != 0);
    }

    Place bits(Class<?> type, String name) {
        Query query = contexts.of(described(type));
        String find = "goblet_it." + name + " = -1; goblet_bit(&goblet_it, sizeof goblet_it, ";
        boolean isSigned = query.about(target(type), 0xff, "goblet_it." + name + " < 0") != 0;
        return new Place(0, 0, isSigned, (int) query.about(target(type), 0, find + "0)"),
                (int) query.about(target(type), 0, find + "1)"));
    }

    /** Those of the supertypes come first, and then the largest. */
    private static Map<String, Place> rawFields(Class<?> type) {
        var fields = new HashMap<String, Place>();
        parent(type).ifPresent(parent -> fields.putAll(rawFields(parent)));
        var sizes = new TreeMap<String, Integer>();
        for (Method method : Values.methodsOf(type)) {
            if (method.isAnnotationPresent(RawField.class)) {
                sizes.put(Accessors.fieldName(method, ""), switch (TypeKind.from(Accessors.valueType(method))) {
                    case BOOLEAN, BYTE -> 1;
                    case CHAR, SHORT -> 2;
                    case INT, FLOAT -> 4;
                    default -> 8;
                });
            }
        }
        sizes.keySet().stream().sorted(Comparator.comparing(sizes::get).reversed()).forEach(name -> {
            int size = sizes.get(name);
            fields.putIfAbsent(name, new Place(end(fields) + size - 1 & -size, size, true));
        });
        return fields;
    }

    private static long end(Map<String, Place> fields) {
        return fields.values().stream().mapToLong(place -> place.offset + place.size).max().orElse(0);
    }
}

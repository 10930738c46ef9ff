// module: jdk.incubator.vector
// stress: few-registers
import static jdk.incubator.vector.VectorOperators.*;

import java.io.InputStream;
import java.lang.constant.ConstantDescs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/**
 * Each operation of the Vector API, on edge values. A compiler needs the species and the operator as constants, so each
 * case is a hidden copy of one class. One case in seven runs, or all with the argument 1.
 */
public class VectorOperations {
    enum Form {
        UNARY, BINARY, SCALAR, TERNARY, COMPARE, TEST, REDUCE, CONVERT, BLEND, BROADCAST, LANE, WITH_LANE, ADD_INDEX,
        REARRANGE, REARRANGE_TWO, SELECT, SELECT_TWO, COMPRESS, EXPAND, SLICE, UNSLICE, MASK_QUERIES, MASK_LOGIC,
        MASK_FROM_LONG, MASK_CAST, MASK_IN_RANGE, TO_SHUFFLE, SEGMENT, TAIL, GATHER, SCATTER
    }

    record Case(Form form, VectorSpecies<?> species, Operator operator, boolean isMasked, VectorSpecies<?> other) {}

    static final class Operands {
        Object a, b, c;
        boolean[] mask = new boolean[64];
        int[] indices = new int[64];
        long number;
        MemorySegment segment;
        byte[] result = new byte[64];
    }

    interface Kernel {
        /** Returns a number, or the size of the lanes in {@code result} if those are of floating point. */
        long run(Operands in);
    }

    @SuppressWarnings("unchecked")
    static final class Template implements Kernel {
        static final Case CASE = classData();
        static final int FORM = CASE.form().ordinal();
        static final VectorSpecies<Object> S = (VectorSpecies<Object>) CASE.species();
        static final VectorSpecies<Object> OTHER = (VectorSpecies<Object>) CASE.other();
        static final Operator OP = CASE.operator();
        static final boolean MASKED = CASE.isMasked();

        static Case classData() {
            try {
                return MethodHandles.classData(MethodHandles.lookup(), ConstantDescs.DEFAULT_NAME, Case.class);
            } catch (IllegalAccessException e) {
                throw new AssertionError(e);
            }
        }

        @Override
        public long run(Operands in) {
            Vector<Object> a = S.fromArray(in.a, 0), b = S.fromArray(in.b, 0), c = S.fromArray(in.c, 0), result;
            VectorMask<Object> mask = VectorMask.fromArray(S, in.mask, 0), other = a.lt(b);
            int index = in.indices[0] & (S.length() - 1);
            switch (FORM) {
                case 0 -> result = MASKED ? a.lanewise((Unary) OP, mask) : a.lanewise((Unary) OP);
                case 1 -> result = MASKED ? a.lanewise((Binary) OP, b, mask) : a.lanewise((Binary) OP, b);
                case 2 -> result = MASKED ? a.lanewise((Binary) OP, (byte) in.number, mask) : a.lanewise((Binary) OP, 5);
                case 3 -> result = MASKED ? a.lanewise((Ternary) OP, b, c, mask) : a.lanewise((Ternary) OP, b, c);
                case 4 -> {
                    return (MASKED ? a.compare((Comparison) OP, b, mask) : a.compare((Comparison) OP, b)).toLong();
                }
                case 5 -> {
                    return (MASKED ? a.test((Test) OP, mask) : a.test((Test) OP)).toLong();
                }
                case 6 -> {
                    return MASKED ? a.reduceLanesToLong((Associative) OP, mask) : a.reduceLanesToLong((Associative) OP);
                }
                case 7 -> result = a.convertShape((Conversion<Object, Object>) OP, OTHER, 0);
                case 8 -> result = a.blend(b, mask);
                case 9 -> result = a.broadcast((byte) in.number);
                case 10 -> {
                    return switch ((Vector<?>) a) {
                        case ByteVector it -> it.lane(index) * 31L + it.lane(S.length() - 1);
                        case ShortVector it -> it.lane(index) * 31L + it.lane(S.length() - 1);
                        case IntVector it -> it.lane(index) * 31L + it.lane(S.length() - 1);
                        case LongVector it -> it.lane(index) * 31L + it.lane(S.length() - 1);
                        case FloatVector it -> Float.floatToIntBits(it.lane(index) - it.lane(S.length() - 1));
                        default -> Double.doubleToLongBits(((DoubleVector) (Vector<?>) a).lane(index));
                    };
                }
                case 11 -> {
                    Vector<?> it = a;
                    result = (Vector<Object>) (it instanceof ByteVector v ? v.withLane(index, (byte) in.number)
                            : it instanceof ShortVector v ? v.withLane(index, (short) in.number)
                            : it instanceof IntVector v ? v.withLane(index, (int) in.number)
                            : it instanceof LongVector v ? v.withLane(index, in.number)
                            : it instanceof FloatVector v ? v.withLane(index, in.number)
                            : (Vector<?>) ((DoubleVector) it).withLane(index, in.number));
                }
                case 12 -> result = a.addIndex(MASKED ? 1 : 3);
                case 13 -> {
                    VectorShuffle<Object> shuffle = VectorShuffle.fromArray(S, in.indices, 0);
                    result = MASKED ? a.rearrange(shuffle, mask) : a.rearrange(shuffle);
                }
                case 14 -> result = a.rearrange(VectorShuffle.fromArray(S, in.indices, 0), b);
                case 15 -> result = MASKED ? a.selectFrom(b, mask) : a.selectFrom(b);
                case 16 -> result = a.selectFrom(b, c);
                case 17 -> result = a.compress(mask);
                case 18 -> result = a.expand(mask);
                case 19 -> result = MASKED ? a.slice(index, b, mask) : a.slice(index, b);
                case 20 -> result = a.unslice(index, b, 0);
                case 21 -> {
                    return mask.trueCount() + 100 * mask.firstTrue() + 10_000 * mask.lastTrue() + (mask.allTrue() ? 1 << 24 : 0)
                            + (mask.anyTrue() ? 1 << 25 : 0) + (mask.laneIsSet(index) ? 1 << 26 : 0) + (mask.compress().toLong() << 27);
                }
                case 22 -> {
                    mask.eq(other).intoArray(in.mask, 0);
                    result = mask.and(other).xor(mask.not().or(other)).andNot(a.eq(c)).toVector();
                }
                case 23 -> result = a.blend(b, VectorMask.fromLong(S, in.number));
                case 24 -> result = OTHER.zero().blend(1, mask.cast(OTHER));
                case 25 -> result = a.blend(b, MASKED ? mask.indexInRange(in.indices[0], 9) : S.indexInRange(in.number % 40, 9L));
                case 26 -> result = S.iotaShuffle(index, 1, true).toVector().add(a.toShuffle().toVector());
                case 27 -> {
                    ByteOrder order = MASKED ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
                    a.intoMemorySegment(in.segment, 3, order);
                    b.intoMemorySegment(in.segment, 3, order, mask);
                    result = S.fromMemorySegment(in.segment, 3, order);
                }
                case 28 -> {
                    int at = 64 - index;
                    VectorMask<Object> inRange = S.indexInRange(at, 64).and(mask);
                    result = (Vector<Object>) switch (in.a) {
                        case byte[] it -> ByteVector.fromArray(cast(), it, at, cast(inRange));
                        case short[] it -> ShortVector.fromArray(cast(), it, at, cast(inRange));
                        case int[] it -> IntVector.fromArray(cast(), it, at, cast(inRange));
                        case long[] it -> LongVector.fromArray(cast(), it, at, cast(inRange));
                        case float[] it -> FloatVector.fromArray(cast(), it, at, cast(inRange));
                        default -> (Vector<?>) DoubleVector.fromArray(cast(), (double[]) in.a, at, cast(inRange));
                    };
                }
                case 29 -> {
                    result = (Vector<Object>) (in.a instanceof byte[] it ? ByteVector.fromArray(cast(), it, 30, in.indices, 1)
                            : in.a instanceof short[] it ? ShortVector.fromArray(cast(), it, 30, in.indices, 1)
                            : in.a instanceof int[] it ? IntVector.fromArray(cast(), it, 30, in.indices, 1, cast(mask))
                            : in.a instanceof long[] it ? LongVector.fromArray(cast(), it, 30, in.indices, 1)
                            : in.a instanceof float[] it ? FloatVector.fromArray(cast(), it, 30, in.indices, 1)
                            : (Vector<?>) DoubleVector.fromArray(cast(), (double[]) in.a, 30, in.indices, 1, cast(mask)));
                }
                default -> {
                    Vector<?> it = a;
                    if (it instanceof IntVector v) v.intoArray((int[]) in.b, 30, in.indices, 1);
                    if (it instanceof LongVector v) v.intoArray((long[]) in.b, 30, in.indices, 1, cast(mask));
                    if (it instanceof FloatVector v) v.intoArray((float[]) in.b, 30, in.indices, 1, cast(mask));
                    if (it instanceof DoubleVector v) v.intoArray((double[]) in.b, 30, in.indices, 1);
                    result = S.fromArray(in.b, 28);
                }
            }
            result.reinterpretAsBytes().intoArray(in.result, 0);
            return result instanceof Vector<?> it && (it instanceof FloatVector || it instanceof DoubleVector) ? it.elementSize() : 0;
        }

        static <E> VectorSpecies<E> cast() {
            return (VectorSpecies<E>) S;
        }

        static <E> VectorMask<E> cast(VectorMask<?> mask) {
            return (VectorMask<E>) mask;
        }
    }

    static final Class<?>[] ELEMENTS = {byte.class, short.class, int.class, long.class, float.class, double.class};
    static final VectorShape[] SHAPES = {VectorShape.S_64_BIT, VectorShape.S_128_BIT, VectorShape.S_256_BIT, VectorShape.S_512_BIT};
    static final double[] EDGES = {
        0, -0.0, 1, -1, 0.5, -2.5, 127, -128, 32767, -32768, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 1e30, Double.NaN,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };

    static List<Case> cases(VectorSpecies<?> species) {
        List<Case> cases = new ArrayList<>();
        Class<?> element = species.elementType();
        for (boolean isMasked : new boolean[] {false, true}) {
            Operator[][] operators = {
                {NOT, ZOMO, ABS, NEG, BIT_COUNT, TRAILING_ZEROS_COUNT, LEADING_ZEROS_COUNT, REVERSE, REVERSE_BYTES, SQRT},
                {ADD, SUB, MUL, DIV, MIN, MAX, FIRST_NONZERO, AND, AND_NOT, OR, XOR, SADD, SUADD, SSUB, SUSUB, UMIN, UMAX,
                    LSHL, ASHR, LSHR, ROL, ROR, COMPRESS_BITS},
                {MUL, LSHL, ASHR, LSHR, ROL, ROR},
                {BITWISE_BLEND, FMA},
                {EQ, NE, LT, LE, GT, GE, ULT, ULE, UGT, UGE},
                {IS_DEFAULT, IS_NEGATIVE, IS_FINITE, IS_NAN},
                {ADD, MUL, MIN, MAX, AND, OR, XOR}
            };
            for (Form form : Form.values()) {
                if (form.ordinal() < operators.length) {
                    for (Operator operator : operators[form.ordinal()]) {
                        if (operator.compatibleWith(element)) cases.add(new Case(form, species, operator, isMasked, null));
                    }
                } else if (form != Form.CONVERT && form != Form.MASK_CAST) {
                    cases.add(new Case(form, species, null, isMasked, null));
                }
            }
        }
        for (Class<?> to : ELEMENTS) {
            for (VectorShape shape : SHAPES) {
                VectorSpecies<?> other = VectorSpecies.of(to, shape);
                cases.add(new Case(Form.CONVERT, species, Conversion.ofCast(element, to), false, other));
                if (other.length() == species.length()) cases.add(new Case(Form.MASK_CAST, species, null, false, other));
                for (var widening : List.of(ZERO_EXTEND_B2S, ZERO_EXTEND_B2I, ZERO_EXTEND_B2L, ZERO_EXTEND_S2I, ZERO_EXTEND_S2L,
                        ZERO_EXTEND_I2L, REINTERPRET_F2I, REINTERPRET_L2D)) {
                    if (widening.domainType() == element && widening.rangeType() == to) {
                        cases.add(new Case(Form.CONVERT, species, widening, false, other));
                    }
                }
            }
        }
        return cases;
    }

    /** Small numbers add and multiply exactly in any order. */
    static Object array(Class<?> element, SplittableRandom random, boolean isSmall) {
        Object array = Array.newInstance(element, 64);
        for (int i = 0; i < 64; i++) {
            long bits = random.nextLong() >> random.nextInt(64);
            boolean isEdge = !isSmall && random.nextInt(3) == 0;
            double number = isEdge ? EDGES[random.nextInt(EDGES.length)] : isSmall ? random.nextInt(5) - 2 : bits / 8.0;
            bits = isEdge || isSmall ? (long) number : bits;
            switch (array) {
                case byte[] it -> it[i] = (byte) bits;
                case short[] it -> it[i] = (short) bits;
                case int[] it -> it[i] = (int) bits;
                case long[] it -> it[i] = bits;
                case float[] it -> it[i] = (float) number;
                default -> ((double[]) array)[i] = number;
            }
        }
        return array;
    }

    static long digest(Case it, Kernel kernel, MemorySegment outside) {
        var random = new SplittableRandom(it.toString().hashCode());
        Class<?> element = it.species().elementType();
        long digest = 0;
        for (int round = 0; round < 6; round++) {
            boolean isSmall = round == 0 || it.form() == Form.SELECT || it.form() == Form.SELECT_TWO || it.form() == Form.TO_SHUFFLE
                    || it.form() == Form.REDUCE && (element == float.class || element == double.class);
            Operands in = new Operands();
            in.a = array(element, random, isSmall);
            in.b = array(element, random, isSmall);
            in.c = array(element, random, isSmall);
            for (int i = 0; i < 64; i++) {
                in.mask[i] = round == 1 || round != 2 && random.nextBoolean();
                in.indices[i] = random.nextInt(-20, 30);
            }
            in.number = random.nextLong();
            in.segment = round % 2 == 0 ? outside : MemorySegment.ofArray(new byte[80]);
            try {
                long result = kernel.run(in);
                digest = digest * 31 + result;
                var lanes = ByteBuffer.wrap(in.result).order(ByteOrder.LITTLE_ENDIAN);
                while (lanes.hasRemaining()) {
                    digest = digest * 31 + (result == 32 ? Float.floatToIntBits(lanes.getFloat())
                            : result == 64 ? Double.doubleToLongBits(lanes.getDouble()) : lanes.getLong());
                }
                for (boolean isSet : in.mask) digest = digest * 3 + (isSet ? 1 : 0);
                digest += in.segment.get(ValueLayout.JAVA_BYTE, 2);
            } catch (RuntimeException e) {
                digest = digest * 31 + e.getClass().getName().hashCode();
            }
        }
        return digest;
    }

    public static void main(String[] args) throws Exception {
        int step = args.length == 0 ? 7 : Integer.parseInt(args[0]), number = 0;
        byte[] template;
        try (InputStream in = VectorOperations.class.getResourceAsStream("VectorOperations$Template.class")) {
            template = in.readAllBytes();
        }
        MemorySegment outside = Arena.global().allocate(80);
        for (Class<?> element : ELEMENTS) {
            for (VectorShape shape : SHAPES) {
                for (Case it : cases(VectorSpecies.of(element, shape))) {
                    if (number++ % step != 0) continue;
                    Class<?> copy = MethodHandles.lookup().defineHiddenClassWithClassData(template, it, true).lookupClass();
                    Kernel kernel = (Kernel) copy.getDeclaredConstructor().newInstance();
                    System.out.println(it + " " + digest(it, kernel, outside));
                }
            }
        }
    }
}

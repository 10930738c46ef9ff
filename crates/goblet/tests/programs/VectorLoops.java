// module: jdk.incubator.vector
// stress: few-registers cycles deoptimize speculate
import static jdk.incubator.vector.VectorOperators.*;

import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import java.util.function.UnaryOperator;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorSpecies;

/** Vectors that live across calls, collections, yields and failed guards, and the functions of the math library. */
public class VectorLoops {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_256;
    static final int[] NUMBERS = new java.util.Random(1).ints(203, -1000, 1000).toArray();
    static final int ROUNDS = 400;
    static Object escaped;

    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) sum = 31 * sum + carried(round, () -> {});
        System.out.println(sum + " " + carried(-1, System::gc) + " " + escaped);
        Thread.startVirtualThread(() -> System.out.println(carried(7, Thread::yield))).join();
        for (int round = 0; round < ROUNDS; round++) sum = 31 * sum + ofAnySpecies(round < ROUNDS - 5 ? INTS : IntVector.SPECIES_64);
        System.out.println(sum);
        whileAnotherCollects();
        functions();
    }

    /** A negative round takes a path that has never run, with two vectors and a mask alive. */
    static long carried(int round, Runnable between) {
        IntVector sums = IntVector.zero(INTS), greatest = IntVector.broadcast(INTS, round);
        VectorMask<Integer> seen = INTS.maskAll(false);
        for (int at = 0; at < NUMBERS.length; at += INTS.length()) {
            IntVector next = IntVector.fromArray(INTS, NUMBERS, at, INTS.indexInRange(at, NUMBERS.length));
            sums = sums.add(next.mul(round));
            if (at == 96) between.run();
            if (round < 0 && at == 104) escaped = sums + " " + seen;
            greatest = greatest.max(next);
            seen = seen.or(next.compare(GT, 980));
        }
        return sums.reduceLanes(ADD) + 1000L * greatest.reduceLanes(MIN) + seen.toLong();
    }

    static long ofAnySpecies(VectorSpecies<Integer> species) {
        IntVector all = IntVector.zero(species);
        for (int at = 0; at < species.loopBound(NUMBERS.length); at += species.length()) {
            all = all.lanewise(ROL, 3).lanewise(XOR, IntVector.fromArray(species, NUMBERS, at));
        }
        return Arrays.hashCode(all.toArray());
    }

    /** The loop's polls must keep the upper halves of its registers. */
    static void whileAnotherCollects() throws InterruptedException {
        Thread collector = Thread.ofPlatform().start(() -> {
            for (int round = 0; round < 5; round++) System.gc();
        });
        long expected = carried(3, () -> {});
        boolean isSame = true;
        while (collector.isAlive()) isSame &= carried(3, () -> {}) == expected;
        System.out.println("same " + isSame);
    }

    /** Their last bits depend on the tier, so each lane is compared with `StrictMath`. */
    static void functions() {
        floats("exp", FloatVector.SPECIES_256, (x, _) -> StrictMath.exp(x), v -> v.lanewise(EXP));
        floats("small log", FloatVector.SPECIES_64, (x, _) -> StrictMath.log(x), v -> v.lanewise(LOG));
        floats("hypot", FloatVector.SPECIES_128, StrictMath::hypot, v -> v.lanewise(HYPOT, v.mul(-2)));
        doubles("sin", (x, _) -> StrictMath.sin(x) + x, v -> v.lanewise(SIN).add(v));
        doubles("atan2", StrictMath::atan2, v -> v.lanewise(ATAN2, v.mul(-2)));
    }

    static void floats(String name, VectorSpecies<Float> species, DoubleBinaryOperator exact, UnaryOperator<FloatVector> function) {
        int wrong = 0;
        for (int round = 0; round < 3 * ROUNDS; round++) {
            FloatVector given = FloatVector.broadcast(species, round / 64f - 2).addIndex(1), result = function.apply(given);
            for (int lane = 0; lane < species.length(); lane++) {
                float expected = (float) exact.applyAsDouble(given.lane(lane), -2 * given.lane(lane));
                if (!isClose(result.lane(lane), expected, Math.ulp(expected))) wrong++;
            }
        }
        System.out.println(name + " " + wrong);
    }

    static void doubles(String name, DoubleBinaryOperator exact, UnaryOperator<DoubleVector> function) {
        int wrong = 0;
        for (int round = 0; round < 3 * ROUNDS; round++) {
            DoubleVector given = DoubleVector.broadcast(DoubleVector.SPECIES_256, round / 64.0 - 2).addIndex(1), result = function.apply(given);
            for (int lane = 0; lane < given.length(); lane++) {
                double expected = exact.applyAsDouble(given.lane(lane), -2 * given.lane(lane));
                if (!isClose(result.lane(lane), expected, Math.ulp(expected))) wrong++;
            }
        }
        System.out.println(name + " " + wrong);
    }

    static boolean isClose(double actual, double expected, double unit) {
        return Double.compare(actual, expected) == 0 || Math.abs(actual - expected) <= 2 * unit;
    }
}

// stress: few-registers collect

import java.io.Serializable;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** What javac compiles to invokedynamic: lambdas, concatenation, record methods and pattern switches. */
public class DynamicCalls {
    sealed interface Expression {}
    record Literal(long value) implements Expression {}
    record Sum(Expression left, Expression right) implements Expression {}
    record Negation(Expression operand) implements Expression {}
    enum Unknown implements Expression { X, Y }
    record Mixed(byte b, char c, float f, double d, boolean z, String text) {}

    static Expression simplify(Expression expression) {
        return switch (expression) {
            case Sum(Literal(long a), Literal(long b)) -> new Literal(a + b);
            case Sum(Literal(long zero), var other) when zero == 0 -> simplify(other);
            case Sum(var left, var right) -> new Sum(simplify(left), simplify(right));
            case Negation(Negation(var inner)) -> simplify(inner);
            case Unknown.X -> Unknown.Y;
            case Negation _, Literal _, Unknown _ -> expression;
        };
    }

    static String classify(Object object) {
        return switch (object) {
            case null -> "null";
            case Integer i when i > 9 -> "big";
            case Number n -> "number " + n;
            case int[] array -> "ints " + array.length;
            case CharSequence text -> "text " + text.length();
            default -> "other";
        };
    }

    static Supplier<String> constant() {
        return () -> "constant";
    }

    private String secret(int n) {
        return "secret" + n;
    }

    public static void main(String[] args) {
        long wide = 1L << 40 + args.length;
        double real = 0.25 + args.length;
        char letter = (char) ('é' + args.length);
        Function<Integer, Function<String, String>> curried = n -> text -> text + n + wide + real + letter;
        System.out.println(curried.apply(1).andThen(String::toUpperCase).apply("x").chars().boxed().toList());
        IntFunction<String> bound = new DynamicCalls()::secret;
        BiFunction<String, Integer, Character> unbound = String::charAt;
        IntFunction<int[]> array = int[]::new;
        Function<Integer, Literal> widening = Literal::new;
        Runnable marked = (Runnable & Serializable) () -> {};
        System.out.println(bound.apply(2) + unbound.apply("abc", 1) + array.apply(3).length + widening.apply(4));
        System.out.println((constant() == constant()) + " " + (marked instanceof Serializable) + " " + marked.getClass().isHidden());

        Object nothing = null;
        System.out.println("" + (byte) wide + (short) -wide + real + (float) real + nothing + true + 'c' + Long.MIN_VALUE + wide);
        System.out.println(("\u0001" + letter + "\u0002€" + wide).chars().boxed().toList());

        var mixed = new Mixed((byte) -1, 'c', Float.NaN, -0.0, true, null);
        System.out.println(mixed + " " + mixed.hashCode() + " " + mixed.equals(new Mixed((byte) -1, 'c', Float.NaN, -0.0, true, null))
                + " " + mixed.equals(new Mixed((byte) -1, 'c', Float.NaN, 0.0, true, null)));
        System.out.println(simplify(new Sum(new Sum(new Literal(0), new Negation(new Negation(Unknown.X))), new Sum(new Literal(2), new Literal(3)))));
        for (Object sample : new Object[] {null, 10, 9, 1.5, new int[2], new StringBuilder("abc"), List.of()}) {
            System.out.println(classify(sample));
        }
    }
}

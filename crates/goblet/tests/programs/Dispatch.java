// stress: few-registers collect

/** Virtual, interface, default, super, private and bridge calls, at sites that see one type or many. */
public class Dispatch {
    interface Named {
        default String name() { return "named" + secret(); }
        private String secret() { return "!"; }
        static String of(Named named) { return named.name(); }
        @Override
        String toString();
    }

    interface Left extends Named { @Override default String name() { return "left>" + Named.super.name(); } }
    interface Right extends Named {}
    interface Redeclared extends Named { @Override String name(); }
    interface Source<T> { T get(); }

    abstract static class Shape implements Right, Comparable<Shape> {
        String field = "shape";
        Shape() { System.out.println("constructing " + sides()); }
        abstract int sides();
        Object copy() { return "object"; }
        private String own() { return "shape's"; }
        @Override public int compareTo(Shape other) { return sides() - other.sides(); }
        @Override public String toString() { return own() + " " + sides(); }
    }

    static class Triangle extends Shape implements Left, Source<String> {
        String field = "triangle";
        int count = 3;
        @Override int sides() { return count; }
        @Override String copy() { return "string>" + super.copy(); }
        String own() { return "triangle's"; }
        @Override public String get() { return "got"; }
    }

    static class Square extends Shape { @Override int sides() { return 4; } }
    static class Cube extends Square { @Override public String name() { return "cube>" + super.name(); } }
    static class Supplier { public String name() { return "from a class"; } }
    static final class Adopter extends Supplier implements Redeclared {}

    enum Operator implements Named {
        PLUS { @Override int apply(int a, int b) { return a + b; } },
        TIMES { @Override int apply(int a, int b) { return a * b; } };
        abstract int apply(int a, int b);
    }

    static int total(Shape[] shapes, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += shapes[i % shapes.length].sides();
        }
        return sum;
    }

    public static void main(String[] args) {
        Triangle triangle = new Triangle();
        Shape[] shapes = {triangle, new Square(), new Cube()};
        for (Shape shape : shapes) {
            System.out.println(shape.name() + " " + shape.copy() + " " + shape.own() + " " + shape.field + " " + shape.compareTo(triangle));
        }
        for (Named named : new Named[] {triangle, shapes[2], new Adopter(), Operator.TIMES, (Redeclared) () -> "lambda", new Left() {}}) {
            System.out.println(Named.of(named) + " " + named.equals(triangle) + " " + (named.hashCode() == System.identityHashCode(named)));
        }
        Source<?> source = triangle;
        System.out.println(source.get() + " " + triangle.field + " " + triangle.own() + " " + ((Named) triangle).toString());
        System.out.println(Operator.PLUS.apply(3, 4) + " " + Operator.valueOf("TIMES").apply(3, 4));
        // A site that was hot with one type then meets others.
        System.out.println(total(new Shape[] {triangle}, 200_000) + " " + total(shapes, 200_000));
        System.out.println(total(new Shape[] {new Square() { @Override int sides() { return -1; } }}, 10));
        try {
            Named.of(null);
        } catch (NullPointerException e) {
            System.out.println("null receiver in " + e.getStackTrace()[0].getMethodName());
        }
    }
}

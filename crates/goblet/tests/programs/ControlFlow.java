// stress: few-registers collect

/** Switches, loops whose variables trade places, and the stack shuffles of compound assignment. */
public class ControlFlow {
    enum Suit { CLUBS, HEARTS, SPADES }

    static long wideStatic;
    int narrow;
    long wide;

    static int dense(int key) {
        int result = 0;
        switch (key) {
            case -2: result += 1;
            case -1: result += 2; break;
            case 0: return 40;
            case 2: result += 4;
            default: result += 8;
            case 3: result += 16;
        }
        return result;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -1000, 1000 -> 2;
            case 0 -> 3;
            case 7 -> 4;
            case 65536 -> 5;
            case Integer.MAX_VALUE -> 6;
            default -> 0;
        };
    }

    static int atTheLimit(int key) {
        return switch (key) {
            case Integer.MAX_VALUE - 3 -> 1;
            case Integer.MAX_VALUE - 2 -> 2;
            case Integer.MAX_VALUE - 1 -> 3;
            case Integer.MAX_VALUE -> 4;
            default -> 0;
        };
    }

    /** "Aa" and "BB" have the same hash code. */
    static int byName(String name) {
        return switch (name) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "" -> 3;
            default -> 0;
        };
    }

    static String rotate(int rounds) {
        int a = 1, b = 2, c = 3;
        double x = 0.5, y = 1.5;
        String left = "left", right = "right";
        for (int i = 0; i < rounds; i++) {
            int t = a; a = b; b = c; c = t;
            double u = x; x = y; y = u;
            String s = left; left = right; right = s;
            if (i % 3 == 2) {
                left = left + i;
            }
        }
        return a + " " + b + " " + c + " " + x + " " + y + " " + left + " " + right;
    }

    /** More live values than there are registers. */
    static long crowded(int rounds) {
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, m = 13, n = 14, o = 15, p = 16;
        while (rounds-- > 0) {
            a += p; b ^= a << c; c -= b; d += c / (e | 1); e ^= d; f += e >>> g; g -= f; h ^= g;
            i += h % 1009; j -= i; k ^= j; l += k * 3; m -= l; n ^= m >> 5; o += n; p -= o;
            if ((a & 15) == 0) {
                h += Long.toString(a).length();
            }
        }
        return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ i ^ j ^ k ^ l ^ m ^ n ^ o ^ p;
    }

    static int labels() {
        int count = 0;
        outer:
        for (int i = 0; ; i++) {
            int j = 0;
            do {
                if (i * j > 40) break outer;
                if ((i + j) % 5 == 4) continue outer;
                if (j == 1 || i > 3 && j != 2) continue;
                count += i ^ j;
            } while (++j < i);
        }
        return count;
    }

    static int overflowingLoops() {
        int count = 0;
        for (int i = Integer.MAX_VALUE - 5; i > 0; i += 2) count++;
        for (byte b = 120; b > 0; b++) count += 10;
        for (long n = Long.MIN_VALUE + 3; n < 0; n--) count += 1000;
        return count;
    }

    static void shuffles() {
        var object = new ControlFlow();
        int[] ints = {1, 2};
        long[] longs = {3, 4};
        int i = 0;
        ints[i++] = ints[i] += object.narrow = ints[i]++ + object.narrow++;
        longs[--i] = longs[1] <<= object.wide = longs[0]-- + ++object.wide;
        long chained = wideStatic = object.wide *= wideStatic++ + 7;
        Math.abs(chained);
        System.out.println(ints[0] + " " + ints[1] + " " + longs[0] + " " + longs[1] + " " + object.narrow + " " + chained);
    }

    public static void main(String[] args) {
        for (int key : new int[] {Integer.MIN_VALUE, -1000, -3, -2, -1, 0, 1, 2, 3, 4, 7, 65536, Integer.MAX_VALUE - 3, Integer.MAX_VALUE}) {
            System.out.println(key + ": " + dense(key) + " " + sparse(key) + " " + atTheLimit(key));
        }
        System.out.println(byName("Aa") + " " + byName("BB") + " " + byName("") + " " + byName("C#"));
        for (Suit suit : Suit.values()) {
            System.out.println(switch (suit) {
                case CLUBS, SPADES -> "black";
                case HEARTS -> "red";
            });
        }
        System.out.println(rotate(0) + "; " + rotate(1) + "; " + rotate(8));
        System.out.println(crowded(0) + " " + crowded(300));
        System.out.println(labels() + " " + overflowingLoops());
        shuffles();
    }
}

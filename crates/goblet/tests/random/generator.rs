//! Writes random Java methods from a grammar of templates. They end, and their results depend on nothing but their
//! arguments and the state in `Prelude.java`.
//!
//! In a template, `$x` expands to one of the alternatives for `x`.

use std::ops::Range;

/// For each symbol: the alternatives that end the recursion, and the others.
type Rule = (char, &'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const GRAMMAR: &[Rule] = &[
    // An `int`: a variable, a constant, a small index, anything.
    ('v', &["i0", "i1", "i2", "i3"], &[]),
    ('k', &["0", "1", "-1", "2", "3", "4", "7", "8", "10", "-7", "31", "32", "33", "127", "255", "256", "-128", "65535",
            "1000003", "Integer.MAX_VALUE", "Integer.MIN_VALUE", "0x40000000"], &[]),
    ('x', &["0", "1", "2", "($v & 3)", "$n", "$n", "$n"], &["$v", "($i & 1)", "($v % 3)", "($n + 1)", "($n - 1)"]),
    ('i', &["$v", "$v", "$v", "$k", "$k", "$n", "counter", "$o.i", "$a.length"], &[
        "($i $+ $i)", "($i $+ $i)", "($i $+ $k)", "($v $+ $k)", "($i $< $i)", "($i $< $k)", "($i $/ $i)", "($i $/ $k)",
        "(- $i)", "(~$i)", "((byte) $i)", "((short) $i)", "((int) (char) $i)", "((int) $l)", "((int) $d)", "((int) $f)",
        "($c ? $i : $i)", "($c ? 1 : 0)", "$a[$x]", "$a[$x]", "bytes[$x]", "$o.b", "((int) $o.c)", "$o.next.i", "shared",
        "$o.area()", "$o.bump($i)", "((Shape) any).area()", "pair.first()", "new Pair($i, $l).area()", "($v++)",
        "Math.min($i, $i)", "Math.max($i, $i)", "Math.abs($i)", "Integer.bitCount($i)", "Long.compare($l, $l)",
        "Integer.numberOfLeadingZeros($i)", "Long.numberOfTrailingZeros($l)", "Integer.reverseBytes($i)",
        "Integer.rotateRight($i, $i)", "(i0 << 5 | i0 >>> 27)", "Integer.compareUnsigned($i, $i)",
        "Integer.divideUnsigned($i, $i)", "Math.floorMod($i, $k)", "Float.floatToIntBits($f)", "adder($i).applyAsInt($i)",
        "require($c, $i)", "Objects.checkIndex($x, $i)", "Integer.valueOf($i).intValue()", "(new int[] {$i, $i})[$x]",
        "shape($i).area()", "switch (order($i, $i)) { case -1 -> $i; case 0 -> $i; default -> $i; }",
        "Objects.requireNonNullElse(unless($c, $O), $o).i", "((int) boxed)", "((int) maybe.orElse($k))", "held.first()",
        "((int) Optional.of((int) $i).filter(it -> it > 1).map(it -> it * 100).orElse($k))", "(new int[$x % 5][$x % 5])[$x][$x]",
        "Integer.compress($i, $i)", "Integer.expand($i, $k)", "TEXTS[$x].compareTo(TEXTS[$x])", "TEXTS[$x].indexOf(TEXTS[$x], $x)",
        "elsewhere($o)", "(i0 > 3 ? $I : $i)", "late.area()", "(flags[$x] ? $i : $i)", "$m",
    ]),
    // An `int` from a class that has an initializer, and one from a memory segment.
    ('I', &["$L.value", "$L.next()", "new $L().area()", "$L.TABLE[$x]", "($L.value = $v)"], &[]),
    ('m', &["memory.get(JAVA_BYTE, $x)", "memory.getAtIndex(JAVA_INT, $x)", "MemorySegment.ofArray($a).get(JAVA_BYTE, $x)"], &[]),
    ('l', &["l0", "l1", "$o.l", "1L", "-1L", "0L", "64L", "1000000007L", "0xffffffffL", "Long.MIN_VALUE", "Long.MAX_VALUE"], &[
        "($l $+ $l)", "($l $+ $i)", "($l $< $i)", "($l $< $k)", "($l $/ $l)", "($l $/ $k)", "(- $l)", "((long) $i)",
        "((long) $d)", "($c ? $l : $l)", "longs[$x]", "pair.second()", "Math.max($l, $l)", "Math.abs($l)",
        "Math.multiplyHigh($l, $l)", "Long.remainderUnsigned($l, $l)", "Long.reverseBytes($l)", "Double.doubleToLongBits($d)",
        "Math.multiplyExact($l, $l)", "Long.compress($l, $l)", "Long.expand($l, $l)",
    ]),
    ('d', &["d0", "$o.d", "0.0", "-0.0", "1.5", "1e300", "Double.NaN"], &[
        "($d + $d)", "($d - $f)", "($d * $i)", "($d $/ $d)", "(- $d)", "((double) $l)", "Math.sqrt($d)", "Math.abs($d)",
        "Math.floor($d)", "Math.min($d, $d)", "($c ? $d : $d)", "Math.pow($d, 2)", "Math.fma($d, $d, $d)",
        "Math.max($d, $d)", "($d / 4)", "Math.signum($d)", "Math.copySign($d, (double) $l)",
    ]),
    ('f', &["f0", "0.1f", "-3e9f"], &["($f * $f)", "($f $/ $f)", "((float) $d)", "((float) $l)", "Math.min($f, $f)", "Math.fma($f, $f, $f)"]),
    // A condition.
    ('c', &["$v $= $k", "$v $= $v", "$n $= $v", "flag", "$o == null", "$o != $o"], &[
        "$i $= $i", "$i $= $k", "$l $= $l", "$d $= $d", "$f $= $f", "!($c)", "($c && $c)", "($c || $c)", "($i & $k) == 0",
        "between($v, $k, $i)", "$o instanceof Crate", "any instanceof Shape", "any instanceof int[]", "$a != null",
        "any.getClass() == Box.class", "(($c) ^ ($c))", "same(any, boxed)", "$i % $k == 0", "held == pair",
        "Thread.holdsLock($o)", "Thread.holdsLock(LOCK)", "Arrays.equals($A, $a)",
    ]),
    ('+', &["+", "+", "-", "*", "&", "|", "^"], &[]),
    ('<', &["<<", ">>", ">>>"], &[]),
    ('/', &["/", "%"], &[]),
    ('=', &["==", "!=", "<", "<=", ">", ">="], &[]),
    // Variables that hold an array or a box, and expressions that make one.
    ('a', &["a0", "a1"], &[]),
    ('o', &["o0", "o1", "o1", "o2"], &[]),
    ('A', &["$a", "new int[4]"], &[
        "new int[$x % 9]", "new int[] {$i, $i, $i}", "$a.clone()", "Arrays.copyOf($a, $x % 9 + 3)", "many.clone()",
        "(new int[] {$i, 1, 2, 3, 4, 5, 6, 7, $v}).clone()", "Arrays.copyOfRange(many, $x % 64, 12)",
    ]),
    ('O', &["$o", "new Box($v, null)"], &[
        "new Box($i, $O)", "new Box($i, $o)", "new Crate($i)", "($c ? $O : $O)", "$o.next", "escaped", "(Box) any", "(Box) objects[$x]",
        "$o.copy()", "new Box($i, $O).copy()", "(Box) (new Object[] {$O, $o, any, $o, $o, $o, $o, $o, $O}).clone()[$x]",
    ]),
    // A statement, and a block.
    ('s', &[
        "$v = $i;", "$v = $i;", "$v $+= $i;", "$v++;", "l1 $+= $l;", "l0 = $l;", "d0 = $d;", "f0 = $f;", "flag = $c;",
        "$a[$x] = $i;", "$a[$x] += $i;", "bytes[$x] = (byte) $i;", "longs[$x] = $l;", "objects[$x] = any;", "$a = $A;",
        "$o.i = $i;", "$o.i += $i;", "$o.l = $l;", "$o.b += $i;", "$o.c = (char) $i;", "$o.d = $d;", "$o.next = $O;",
        "$o = $O;", "$o = $O;", "counter += $i;", "shared = $i;", "any = $O;", "any = $c ? pair : $a;", "if ($c) escaped = $o;",
        "pair = new Pair($i, $l);", "System.arraycopy($a, $x, $a, $x, $x);", "if ($c && $c) return $l;",
        "if ($c && $c) throw new IllegalStateException();", "if ($c) $j;", "if ($c) $j;",
        "objects = $c ? new Box[3] : Arrays.copyOf(objects, 4);", "boxed += $i;", "boxed = (int) $i;", "any = boxed;",
        "maybe = $c ? Optional.empty() : Optional.of((int) $i);", "held = $c ? ORIGIN : new Pair($i, $l);", "held = $c ? held : pair;",
        "System.arraycopy(many, $x, many, $x, 5);", "if ($c) $v++;", "System.arraycopy($A, $x, many, $x, $x);",
        "System.arraycopy(new long[] {$l, $l, 3, 4, 5, 6, 7, 8, 9}, $x, longs, 0, $x);", "flags[$x] = $c;",
        "Arrays.fill(flags, $c);", "System.arraycopy(flags, 0, flags, 1, 2);", "i2 += $I;", "$M",
    ], &[
        "if ($c) $b", "if ($c) $b else $b", "if ($c) $b else $b",
        "for (int $N = 0; $n < $a.length; $n++) { if ($n > 12) break; $s $s }$E",
        "for (int $N = 0; $n < 5; $n++) { $v += $a[$n]; $s }$E",
        "for (int $N : new int[] {$v, 1, $k}) $b$E", "for (int $N = 4; $n != -2; $n -= 3) $b$E",
        "for (int $N = ($v & 7) - 1; $n >= 0; $n--) $b$E",
        "for (int $N = Integer.MAX_VALUE - 3; $n > 0; $n += 2) $b$E",
        "for (int $N = $v % 3; $n < $v && fuel-- > 0; $n++) $b$E",
        "for (int $N = 0; $n < 4; $n++) { $v += $o.i + $a[1]; l1 += $l; }$E",
        "for (int $N = $v % 2; $n < 40 + i0 % 4; $n++) { many[$n + i1 % 3] += $n; $s }$E",
        "for (int $N = 44 + $v % 4; $n >= i1 % 4; $n -= 2) { $v += many[$n - 1] - many[$n]; }$E",
        "for (int $N = i0 - 40; $n <= i0 && fuel-- > 0; $n++) { l1 += many[$n - i0 + 42]; }$E",
        "for (int $N = $v % 3; $n < 38 + $v % 9; $n++) { many[$n + 1] = many[$n + (i1 & 3)] * 3 + $k; }$E",
        "for (int $N = 0; $n < 42; $n++) { many[$n] = (int) ((many[$n] + i0) * f0); }$E",
        "for (int $N = 0; $n < 43; $n++) { many[$n] = Math.abs(many[$n] - i1) + (int) -Math.abs((float) many[$n + 1]); }$E",
        "for (int $N = 42 + $v % 4; $n >= i1 % 3; $n--) { many[$n] = many[$n + (i0 & 1)] * 3 + $k; }$E",
        "for (int $N = $v % 2, up = 0; $n != 42; $n += 2) { many[43 - $n] += many[up++] ^ $v; }$E",
        "for (int $N = i0 % 2; $n <= 14 + i1 % 2; $n++) { many[3 * $n + 1] -= many[$n] + $i; }$E",
        "for (long at = $v % 2 + (l0 << 32); at < 44 + i1 % 3 + (l0 << 32); at++) { many[(int) at] += $k; }",
        "for (long at = Long.MAX_VALUE - 90 + $v % 5; at > l0 >>> 1; at += 3) { l1 = l1 * 31 + at; }",
        "for (int $N = Integer.MIN_VALUE + 70 + $v % 3; 2L * $n < (i0 | 1L << 63) >> 40; $n -= 2) { l1 $+= $n; }$E",
        "for (int $N = $v % 4; $n < 90 + i1 % 8; $n += 3) { i2 += $k; l1 -= 1L << 61; }$E",
        "for (int $N = 0; $n < $v % 9; $n++) { if ($c) l1 += $o.i * i0 + 100 / i1; $s }$E",
        "for (int $N = 0; $n < $a.length + $o.b % 3 && $n < 12; $n++) { if (any instanceof Box it) l1 += it.l; $s }$E",
        "$R", "$R", "$R", "$R", "$R", "$R",
        "{ Tally $T = new Tally(); synchronized ($t) { $s $t.add($i); $s } i2 += $t.add($i); $U }",
        "{ Box sum = new Box($i, null); for (int $N = 0; $n < 3; $n++) { sum = new Box(sum.i++ + $i, $o); }$E i2 += sum.i; }",
        "{ int[] $T = new int[($v & 3) + 1]; synchronized ($t) { $t[0] = $i; synchronized ($o) $b i2 += $t[0]; } $U }",
        "{ Box $T = new Box($i, new Box($i, $o)); $t.next.next = $t; $s $t.next.bump($i); if ($c && $c) escaped = $t.next; $s i2 += $t.next.i; $U }",
        "{ Box $T = new Box($i, null), $t_ = new Box($i, null); for (int $N = 0; $n < 3; $n++) { Box $t__ = $t; $t = $t_; $t_ = $c ? $t__ : new Box($t.i++, $o); $s }$E i2 += $t.i - $t_.i; $U }",
        "{ Pair $T = $c ? ORIGIN : new Pair($i, $l), $t_ = $t; for (int $N = 0; $n < 3; $n++) { if ($c) $t = new Pair($t.first() + $n, $l); $s }$E if ($c && $t == $t_) i3++; i2 += $t.first(); $U }",
        "{ Box one = new Box($i, null), two = null; if ($c) { two = $c ? one : new Box($i, $o); two.i++; } i3 += one.i; }",
        "switch ($i & 7) { case 0: $s case 1: $s break; case 2, 5: $s break; case 3: $s default: $s }",
        "{ Box either = $c ? new Box($i, null) : new Box($i, $o); either.b += $i; l1 += either.i + either.b; }",
        "$o = unless($c, $O); if ($o == null) $b else $b", "i3 = order($i, $i); if (i3 $= 0) $b",
        "switch ($v) { case -1 -> $b case 2 -> $b case 65535 -> $b }",
        "try $b catch (RuntimeException _) { counter++; }", "try $b catch (RuntimeException _) $b",
        "try $b catch (NullPointerException | ArithmeticException _) $b catch (IndexOutOfBoundsException _) $b",
        "try $b finally { $v += $v; }", "synchronized ($o) $b", "synchronized (LOCK) $b",
        "{ Tally $T = new Tally(); synchronized ($t) { $t.add($i); synchronized (LOCK) $b $s } $U }",
        "try (Arena $T = Arena.ofConfined()) { MemorySegment $t_ = $t.allocate(16); $t_.set(JAVA_INT, 4, $i); $s $v += $t_.get(JAVA_BYTE, $x); $U }",
    ]),
    // Loops over segments and buffers; with invariant branches and checks; that keep a field; that have a closed form.
    ('R', &[
        "for (long at = $v % 2; at < 38 + i1 % 4; at++) { memory.setAtIndex(JAVA_INT, at, (int) at * $k + $v); }",
        "for (long $T = 39 + i0 % 2; $t >= i1 % 3; $t--) { l1 = l1 * 3 + memory.getAtIndex(JAVA_INT, $t); $r }$U",
        "for (int $N = 0; $n < 36; $n++) { l1 += memory.get(JAVA_INT, $n * 4L + (i1 & 3) - 2); $r }$E",
        "for (long at = 0; at < 70; at += 2) { memory.set(JAVA_SHORT, at + (i1 - 2), (short) l1++); if (at == i0 + 9 && i0 > 3) closeElsewhere(); }",
        "for (int $N = 0; $n < 40; $n++) { MemorySegment.ofArray(many).setAtIndex(JAVA_INT, $n + $v % 7, $n); l1 += many[$n] + $o.i; }$E",
        "for (long $T = 0; $t < 40; $t++) { l1 ^= Math.addExact(Math.multiplyExact($t + l0, $K), $K); $r }$U",
        "for (int $N = 0; $n < 40; $n++) { l1 += Math.addExact($n - 9, $v) + Math.multiplyExact($n + i0, $k); }$E",
        "for (buffer.clear().limit(150 + i1 % 9); buffer.remaining() > (i0 & 3) + 1 && fuel-- > -20; ) { buffer.putShort((short) l1++); $r }",
        "for (int $N = 0; $n < 37 + $v % 5; $n++) { l1 = l1 * 5 + buffer.getInt($n * 4); $r }$E",
        "for (int $N = 0; $n < 44 + i1 % 2; $n += 8) { many[Objects.checkIndex($n, many.length - $v % 9)] += $n; }$E",
        "for (int $N = 0; $n < 40; $n++) { if ($C) many[$n] += $v; else l1 += $o.l + $n; if ($C) { $r } }$E",
        "for (int $N = 0; $n < 40; $n++) { if (($n & 3) != 0) l1 += $a[$v & 7] + 100 / i1 + $o.next.b; else many[$n]++; $r }$E",
        "for (int $N = 0; $n < i0 % 3 * 20; $n++) { if ($n % 3 < i1) many[$n] = ((Box) objects[i1 & 3]).i + (new int[][] {a0, a1})[i0 & 1][$n & 3]; }$E",
        "for (int $N = 0; $n < 40; $n++) { o0.i += many[$n + i1 % 7]; $o.l ^= $n; $r }$E",
        "for (int $N = 0; $n < 42 + i1 % 5; $n++) { counter += $n; o1.d += 1; many[$n] = counter; $r }$E",
        "for (o1.i = i0 % 4; o1.i < 40 && fuel-- > 0; o1.i++) { many[o1.i] += $o.i; $r }",
        "for (int $N = $v % 4; $n < 50 + i1 % 8; $n++) { i2 += $n * $k + i0; l1 -= $n + i1; i3 += i0; }$E",
        "for (int $N = i0 % 50; $n > i1 % 7; $n--) { i2 += $k; l1 += $n; }$E", "{ int at = $v % 9; do { i2 -= at; } while (++at < i1 % 70); i3 = at; }",
        "for (int $N = $v % 2; $n < 42 + i1 % 4; $n += 2) { many[$n] = many[$n] * $k + i0; many[$n + 1] = many[$n + 1] * $k + i0; }$E",
        "{ byte[] small = new byte[44]; long[] large = new long[44]; $W for (int $N = 0; $n < 44; $n++) { many[$n] ^= small[$n] + (int) (large[$n] >> 7); }$E }",
        "for (int $N = 0; $n < 40 + i1 % 7; $n++) { i2 = Math.max(i2, many[$n] $+ i0); l1 += many[$n] > i1 ? many[$n] : $k; }$E",
        "for (long at = l0 / 2 - 70; at < l0 / 2; at += 3) { l1 += at; i2 -= (int) at; }",
    ], &[]),
    // Loops that convert between elements of different sizes.
    ('W', &[
        "for (int $N = 0; $n < 43 + i1 % 3; $n++) { small[$n] = (byte) (many[$n] + $n * i0 >> 1); large[$n] = (long) small[$n] * $k + l0; }$E",
        "for (int $N = $v % 2; $n < 44; $n++) { large[$n] = (long) (d0 * $n); small[$n] = (byte) ((small[$n] & 255) + (i0 & 255) + 1 >> 1); }$E",
    ], &[]),
    ('r', &["", "", "", "$o.i++;", "l1 += $o.i + $o.l + counter;", "if ($c) break;", "if ($c) shared++;", "i2 += elsewhere(o1);", "$s"], &[]),
    ('C', &["flag", "i0 > 1", "(i0 & 1) == 0", "o0 == null", "$o.b == 0", "d0 < 0.7", "any instanceof Crate", "$c"], &[]),
    ('K', &["3L", "12L", "1L << 58", "Long.MAX_VALUE - 20", "Long.MIN_VALUE + 9", "-5L", "l0"], &[]),
    ('M', &[
        "memory.setAtIndex(JAVA_INT, $x, $v);", "MemorySegment.copy($a, $x, memory, JAVA_INT, 0, $x);", "if (i0 == 7) closeElsewhere();",
    ], &[]),
    // What a class's initializer does.
    ('S', &[
        "", "", "counter += 7;", "value += shared++;", "value = escaped.i++;", "late = new $L();", "TABLE[1] = elsewhere(escaped);",
        "if (value != 5) throw new IllegalStateException();", "late = new $L(); if (value != 5) throw new IllegalStateException();",
    ], &[]),
    ('b', &["{ $s }", "{ $s $s }", "{ $s $s $s }"], &[]),
];

const IMPORTS: &str = "import static java.lang.foreign.ValueLayout.*; import java.lang.foreign.*; import java.util.*;";

const PROLOGUE: &str = "int i2 = i0 + 1, i3 = 5, fuel = 60; long l1 = 3; float f0 = i1; boolean flag = i0 > i1;
int[] a1 = {4, i0, i1, 1, 0}; byte[] bytes = {1, -2, 3, 4}; long[] longs = {l0, 2, 3, 4};
int[] many = new int[45]; Object[] objects = {o0, null, o0};
Box o1 = new Box(i0, o0), o2 = new Box(i1, null); Object any = o0; Pair pair = new Pair(i0, l0);
Integer boxed = i0 * 100; Optional<Integer> maybe = Optional.empty(); Pair held = ORIGIN;
boolean[] flags = {true, false, flag};";

/// What a method may add to its result. It takes only some, so that the rest can die or stay virtual.
const RESULTS: &[&str] = &[
    "i0",
    "i1",
    "i2",
    "i3",
    "l0",
    "l1",
    "Double.hashCode(d0)",
    "Float.hashCode(f0)",
    "(flag ? 1 : 0)",
    "Arrays.hashCode(a1)",
    "Arrays.hashCode(many)",
    "bytes[1]",
    "longs[0]",
    "digest(o1)",
    "(o2 == null ? 0 : o2.i + o2.b)",
    "pair.first()",
    "boxed",
    "held.second()",
    "(flags[1] ? 1 : 0)",
];

const LATE_CLASS: &str = "static class $L implements Shape {
static int value = $k; static final int[] TABLE = {$k, $k, $k}; static { $S }
static int next() { return value++; } public int area() { return value; }
}\n";

struct Generator {
    seed: u64,
    state: u64,
    /// The counters of the enclosing loops are `n0` and so on.
    loops: usize,
    /// The tallies, arenas and `long` counters in scope are `t1` and so on.
    tallies: usize,
    text: String,
}

impl Generator {
    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % bound
    }

    /// The depths bound the nesting of statements and of expressions.
    fn expand(&mut self, template: &str, statements: usize, expressions: usize) {
        let mut characters = template.chars();
        while let Some(character) = characters.next() {
            match if character == '$' { characters.next() } else { None } {
                None => self.text.push(character),
                Some('N') => {
                    self.text += &format!("n{}", self.loops);
                    self.loops += 1;
                }
                Some('L') => self.text += &format!("Late{}", self.seed),
                Some('E') => self.loops -= 1,
                Some('T') => {
                    self.tallies += 1;
                    self.text += &format!("t{}", self.tallies);
                }
                Some('t') => self.text += &format!("t{}", self.tallies),
                Some('U') => self.tallies -= 1,
                Some('n') if self.loops == 0 => self.text += "i3",
                Some('n') => self.text += &format!("n{}", self.loops - 1),
                Some('j') => {
                    let jump = if self.loops == 0 { "counter--" } else { ["break", "continue"][self.below(2)] };
                    self.text += jump;
                }
                Some(symbol) => {
                    let &(_, leaves, others) = GRAMMAR.iter().find(|rule| rule.0 == symbol).expect("a rule");
                    let depth = if symbol == 's' { statements } else { expressions };
                    let recurses = !others.is_empty() && self.below(depth + 1) > 0;
                    let choices = if recurses { others } else { leaves };
                    let choice = choices[self.below(choices.len())];
                    match symbol {
                        's' => self.expand(choice, statements.saturating_sub(1), 2),
                        _ => self.expand(choice, statements, expressions - usize::from(recurses)),
                    }
                }
            }
        }
    }
}

fn method(seed: u64) -> String {
    let state = seed.wrapping_mul(0xd134_2543_de82_ef95);
    let mut generator = Generator { seed, state, loops: 0, tallies: 0, text: String::new() };
    for _ in 0..2 + generator.below(4) {
        let is_guarded = generator.below(3) == 0;
        let depth = [1, 2, 2, 3][generator.below(4)];
        generator.expand(
            if is_guarded { "try { $s } catch (RuntimeException _) { i2++; }\n" } else { "$s\n" },
            depth,
            2,
        );
    }
    let results: String =
        RESULTS.iter().filter(|_| generator.below(3) > 0).map(|it| format!(" + 31L * {it}")).collect();
    let header = format!("static long seed{seed}(int i0, int i1, long l0, double d0, int[] a0, Box o0)");
    let body = std::mem::take(&mut generator.text);
    if body.contains("Late") {
        generator.expand(LATE_CLASS, 0, 0);
    }
    format!("{}{header} {{\n{PROLOGUE}\n{body}return 0{results};\n}}\n\n", generator.text)
}

/// The source of a class whose method `checkAll` prints one line for each seed.
pub(crate) fn class(name: &str, seeds: Range<u64>) -> String {
    let methods: String = seeds.clone().map(method).collect();
    let calls: String = seeds.map(|seed| format!("check(\"seed{seed}\", {name}::seed{seed}, rounds);\n")).collect();
    let main = format!("public static void checkAll(int rounds) {{\n{calls}}}");
    format!("{IMPORTS}\n\nclass {name} extends Prelude {{\n{methods}{main}\n}}\n")
}

/// The source of `Main`, which checks these classes. It names each of them, so that a build compiles them.
pub(crate) fn main_class(classes: &[String], rounds: u32) -> String {
    let calls: String = classes.iter().map(|name| format!("{name}.checkAll({rounds});\n")).collect();
    format!("public class Main {{\npublic static void main(String[] args) {{\n{calls}}}\n}}\n")
}

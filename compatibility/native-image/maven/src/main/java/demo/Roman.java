package demo;

import java.util.Scanner;

/** Writes its arguments in Roman numerals, by a table in a resource. */
public final class Roman {
    private Roman() {}

    static String of(int number) {
        if (number < 1) {
            throw new IllegalArgumentException("there is no numeral for " + number);
        }
        var text = new StringBuilder();
        try (var table = new Scanner(Roman.class.getResourceAsStream("/numerals.txt"))) {
            while (table.hasNext()) {
                int value = table.nextInt();
                text.repeat(table.next(), number / value);
                number %= value;
            }
        }
        return text.toString();
    }

    public static void main(String[] arguments) {
        for (String argument : arguments) {
            System.out.println(System.getProperty("prefix", "") + of(Integer.parseInt(argument)));
        }
    }
}

// stress: few-registers

import static java.nio.charset.StandardCharsets.*;

import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.text.Normalizer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Strings in both of their encodings, charsets, regular expressions, formatting and dates. */
public class Text {
    /** The locale decides how standard output encodes anything but ASCII. */
    static void print(Object value) {
        var escaped = new StringBuilder();
        value.toString().chars().forEach(c -> escaped.append(c < 128 ? Character.toString(c) : "\\u" + Integer.toHexString(c)));
        System.out.println(escaped);
    }

    /** Each length takes another path through code that handles many characters at once. */
    static long searches(String filler, char needle) {
        long hash = 0;
        for (int length = 0; length < 70; length++) {
            String plain = filler.repeat(70).substring(0, length);
            String text = plain + needle + plain;
            int[] results = {
                text.indexOf(needle), text.lastIndexOf(needle), plain.indexOf(needle), text.indexOf(needle + filler), text.hashCode(),
                text.compareTo(plain), text.compareTo(plain + 'a' + plain), text.compareToIgnoreCase(plain + "€"),
                text.equals(plain + needle + plain) ? 1 : 0, text.equals(plain + plain + needle) ? 1 : 0, text.indexOf(filler, length),
                Arrays.hashCode(text.getBytes(UTF_8)), Arrays.hashCode(text.getBytes(ISO_8859_1)), Arrays.hashCode(text.toCharArray()),
                new String(text.getBytes(UTF_8), UTF_8).hashCode(), new String(text.toCharArray()).equals(text) ? 1 : 0,
            };
            hash = hash * 31 + Arrays.hashCode(results);
        }
        return hash;
    }

    public static void main(String[] args) throws Exception {
        print(searches("abc", 'x') + " " + searches("abc", 'é') + " " + searches("abc", '€') + " " + searches("αβγ", 'x'));
        String mixed = "Straße İ ǆ \uD83D\uDE00";
        print(mixed.toUpperCase(Locale.ROOT) + mixed.toLowerCase(Locale.ROOT) + new StringBuilder(mixed).reverse() + mixed.codePointCount(0, mixed.length()));
        print(Normalizer.normalize("é ﬁ", Normalizer.Form.NFKD) + " " + Character.getName('€') + " " + Character.UnicodeScript.of('α'));
        for (Charset charset : List.of(UTF_8, UTF_16, US_ASCII, Charset.forName("windows-1252"), Charset.forName("Shift_JIS"))) {
            print(charset + " " + HexFormat.of().formatHex("aé€あ".getBytes(charset)) + " " + new String(new byte[] {65, -61, 40, -128}, charset));
        }
        print(Pattern.compile("(?<user>\\w+)@(\\w+)\\.(?:com|org)\\b").matcher("a@b.com, c@d.net, ef@gh.org").results().map(MatchResult::group).toList());
        print("2024-02-29".replaceAll("(\\d+)-(\\d+)-(\\d+)", "$3/$2/$1") + Arrays.toString(" a, b ,,c".split("\\s*,\\s*")) + "abab".matches("(?i)(A\\p{L})\\1"));
        print(String.format(Locale.ROOT, "%5d|%-6s|%08.3f|%x|%,d|%e|%b|%c", 42, "ab", Math.PI, -1L, 1234567, 1e-7, null, 'é'));
        print(String.format(Locale.GERMANY, "%,.2f", 1234567.891) + " " + Long.parseLong("-zz", 36) + " " + Float.parseFloat("1e-45") + " " + 2e-3);
        var moment = Instant.parse("2024-03-31T00:30:00Z").atZone(ZoneId.of("Europe/Paris"));
        print(moment.plus(Duration.ofHours(1)) + " " + DateTimeFormatter.ofPattern("EEEE d MMMM uuuu", Locale.FRANCE).format(moment));
        print(Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-256").digest(mixed.repeat(50).getBytes(UTF_8))));
        print(UUID.nameUUIDFromBytes(new byte[] {1, 2, 3}) + " " + new Scanner("12 words").useLocale(Locale.ROOT).nextInt());
    }
}

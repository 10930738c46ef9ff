package sip;

import com.oracle.truffle.api.source.Source;
import com.oracle.truffle.api.source.SourceSection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sip.runtime.SyntaxError;

/** Cuts a source into tokens, and holds the next one. */
final class Lexer {
    enum Kind {
        NUMBER("\\d[\\d_]*"),
        TEXT("\"[^\"\\n]*\""),
        SYMBOL("(?:and|break|else|false|fn|if|let|nil|not|or|return|true|while)\\b|[=!<>]=|[-+*/%<>=(){},;]"),
        NAME("[A-Za-z_]\\w*"),
        END("\\z");

        private final Pattern pattern;

        Kind(String pattern) {
            this.pattern = Pattern.compile(pattern);
        }
    }

    record Token(Kind kind, String text, SourceSection place, boolean startsLine) {}

    private static final Pattern BLANK = Pattern.compile("(?:\\s++|#.*+)*+");

    private final Source source;
    private int position;
    private Token next;

    Lexer(Source source) {
        this.source = source;
        next = scan();
    }

    Token peek() {
        return next;
    }

    Token take() {
        Token taken = next;
        next = scan();
        return taken;
    }

    boolean sees(String symbol) {
        return next.text.equals(symbol);
    }

    boolean accept(String symbol) {
        boolean seen = sees(symbol);
        if (seen) {
            take();
        }
        return seen;
    }

    void expect(String symbol) {
        if (!accept(symbol)) {
            throw expected("`" + symbol + "`");
        }
    }

    String name() {
        if (next.kind != Kind.NAME) {
            throw expected("a name");
        }
        return take().text;
    }

    SyntaxError expected(String what) {
        String found = next.kind == Kind.END ? "the end" : "`" + next.text + "`";
        return new SyntaxError("expected " + what + ", found " + found, next.place);
    }

    private Token scan() {
        boolean startsLine = match(BLANK).contains("\n");
        int start = position;
        for (Kind kind : Kind.values()) {
            String text = match(kind.pattern);
            if (text != null) {
                return new Token(kind, text, source.createSection(start, text.length()), startsLine);
            }
        }
        SourceSection place = source.createSection(start, 1);
        throw new SyntaxError("unexpected `" + place.getCharacters() + "`", place);
    }

    /** Consumes and returns what the pattern matches here, or returns null. */
    private String match(Pattern pattern) {
        Matcher matcher = pattern.matcher(source.getCharacters()).region(position, source.getLength());
        if (!matcher.lookingAt()) {
            return null;
        }
        position = matcher.end();
        return matcher.group();
    }
}

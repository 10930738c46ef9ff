import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;

/** Rhino runs a script, compiled to bytecode and in its interpreter. */
final class WarmRhino {
    private static final String SCRIPT = """
            function Word(text) { this.text = text; this.count = 0; }
            Word.prototype.weight = function () { return this.count * this.text.length; };
            (function (text) {
                var words = {};
                text.split(/[ .\\n]+/).forEach(function (word) { (words[word] || (words[word] = new Word(word))).count++; });
                var sorted = Object.keys(words).map(key => words[key]).sort((a, b) => b.weight() - a.weight());
                var hash = 0;
                for (var i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) | 0;
                return hash + JSON.stringify(sorted.slice(0, 50)).length;
            })
            """;

    public static void main(String[] arguments) throws Exception {
        Object[] text = {Data.text(100)};
        try (Context context = Context.enter()) {
            var scope = context.initStandardObjects();
            var compiled = (Function) context.evaluateString(scope, SCRIPT, "compiled", 1, null);
            context.setInterpretedMode(true);
            var otherScope = context.initStandardObjects();
            var interpreted = (Function) context.evaluateString(otherScope, SCRIPT, "interpreted", 1, null);
            Warm.measure(() -> (long) Context.toNumber(compiled.call(context, scope, scope, text))
                    + (long) Context.toNumber(interpreted.call(context, otherScope, otherScope, text)));
        }
    }
}

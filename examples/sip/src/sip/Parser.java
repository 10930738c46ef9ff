package sip;

import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.api.source.Source;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sip.Lexer.Kind;
import sip.Lexer.Token;
import sip.nodes.*;
import sip.runtime.Nil;
import sip.runtime.SipFunction;
import sip.runtime.SyntaxError;
import sip.runtime.Values;

/** Parses by recursive descent, straight into the nodes that run. It gives each variable a slot of its function's frame. */
final class Parser {
    /** The binary operators, from the loosest to the tightest. */
    private static final List<List<String>> OPERATORS = List.of(
            List.of("or"), List.of("and"), List.of("==", "!=", "<", "<=", ">", ">="), List.of("+", "-"), List.of("*", "/", "%"));

    /** What is known of the function being parsed. */
    private static final class Scope {
        // Unwritten slots then look like cleared ones, so a loop finds the same tags on entry and on its way back.
        final FrameDescriptor.Builder frame = FrameDescriptor.newBuilder().defaultValueIllegal();
        Map<String, Integer> visible = new HashMap<>();
        int slots;
        int loops;

        Expression declare(String name, Expression value) {
            int slot = frame.addSlot(FrameSlotKind.Illegal, name, null);
            visible.put(name, slot);
            slots++;
            return LocalsFactory.WriteNodeGen.create(slot, value);
        }
    }

    private final SipLanguage language;
    private final Lexer lexer;
    private final Scope topLevel = new Scope();
    private Scope scope = topLevel;

    Parser(SipLanguage language, Source source) {
        this.language = language;
        lexer = new Lexer(source);
    }

    RootNode program() {
        Expression body = sequence();
        if (lexer.peek().kind() != Kind.END) {
            throw lexer.expected("an expression");
        }
        return new FunctionRoot(language, scope.frame.build(), "<program>", new Export(body));
    }

    private Expression sequence() {
        List<Expression> steps = new ArrayList<>();
        while (!atEndOfSequence()) {
            steps.add(lexer.accept("let") ? declaration() : expression());
            if (!atEndOfStep()) {
                throw lexer.expected("a new line or `;`");
            }
            lexer.accept(";");
        }
        return steps.isEmpty() ? nil() : Block.of(steps);
    }

    private boolean atEndOfSequence() {
        return lexer.sees("}") || lexer.peek().kind() == Kind.END;
    }

    private boolean atEndOfStep() {
        return atEndOfSequence() || lexer.sees(";") || lexer.peek().startsLine();
    }

    private Expression block() {
        Map<String, Integer> outer = scope.visible;
        scope.visible = new HashMap<>(outer);
        lexer.expect("{");
        Expression block = sequence();
        lexer.expect("}");
        scope.visible = outer;
        return block;
    }

    private Expression expression() {
        return binary(0);
    }

    /** An operator that starts a line starts a new expression, so none needs a terminator. */
    private Expression binary(int level) {
        if (level == OPERATORS.size()) {
            return unary();
        }
        Expression left = binary(level + 1);
        while (OPERATORS.get(level).contains(lexer.peek().text()) && !lexer.peek().startsLine()) {
            left = operation(lexer.take(), left, binary(level + 1));
        }
        return left;
    }

    private static Expression operation(Token operator, Expression left, Expression right) {
        Expression operation = switch (operator.text()) {
            case "or" -> new If(left, new Literal(true), right);
            case "and" -> new If(left, right, new Literal(false));
            case "==", "!=" -> ComparisonFactory.EqualNodeGen.create(left, right);
            case "<", ">=" -> ComparisonFactory.LessNodeGen.create(left, right);
            case ">", "<=" -> ComparisonFactory.GreaterNodeGen.create(left, right);
            case "+" -> ArithmeticFactory.AddNodeGen.create(left, right);
            case "-" -> ArithmeticFactory.SubtractNodeGen.create(left, right);
            case "*" -> ArithmeticFactory.MultiplyNodeGen.create(left, right);
            case "/" -> ArithmeticFactory.DivideNodeGen.create(left, right);
            case "%" -> ArithmeticFactory.RemainderNodeGen.create(left, right);
            default -> throw new IllegalArgumentException(operator.text());
        };
        operation.at(operator.place());
        return List.of("!=", ">=", "<=").contains(operator.text()) ? NotNodeGen.create(operation) : operation;
    }

    private Expression unary() {
        Token first = lexer.peek();
        if (lexer.accept("-")) {
            return operation(first, new Literal(0L), unary());
        }
        if (lexer.accept("not")) {
            return NotNodeGen.create(unary()).at(first.place());
        }
        Expression value = primary().at(first.place());
        while (!lexer.peek().startsLine() && lexer.accept("(")) {
            List<Expression> arguments = new ArrayList<>();
            list(() -> arguments.add(expression()));
            value = new Call(value, arguments).at(first.place());
        }
        return value;
    }

    /** Parses items between commas, and the closing parenthesis. */
    private void list(Runnable item) {
        if (!lexer.sees(")")) {
            do {
                item.run();
            } while (lexer.accept(","));
        }
        lexer.expect(")");
    }

    private Expression primary() {
        Token token = lexer.peek();
        String text = token.text();
        return switch (token.kind()) {
            case NUMBER -> new Literal(Values.integer(new BigInteger(lexer.take().text().replace("_", ""))));
            case TEXT -> new Literal(lexer.take().text().substring(1, text.length() - 1));
            case NAME -> variable(lexer.take());
            case SYMBOL -> construct(lexer.take());
            case END -> throw lexer.expected("an expression");
        };
    }

    private Expression construct(Token keyword) {
        return switch (keyword.text()) {
            case "true", "false" -> new Literal(Boolean.valueOf(keyword.text()));
            case "nil" -> nil();
            case "(" -> parenthesized();
            case "if" -> conditional();
            case "while" -> loop();
            case "fn" -> definition();
            case "return" -> {
                requireInside(scope != topLevel, "a function", keyword);
                yield new Return(atEndOfStep() ? nil() : expression());
            }
            case "break" -> {
                requireInside(scope.loops > 0, "a loop", keyword);
                yield new Break();
            }
            default -> throw new SyntaxError("expected an expression, found `" + keyword.text() + "`", keyword.place());
        };
    }

    private static void requireInside(boolean isInside, String what, Token keyword) {
        if (!isInside) {
            throw new SyntaxError("`" + keyword.text() + "` is outside " + what, keyword.place());
        }
    }

    private Expression variable(Token name) {
        Integer slot = scope.visible.get(name.text());
        if (!lexer.accept("=")) {
            return slot == null ? GlobalsFactory.ReadNodeGen.create(name.text()) : LocalsFactory.ReadNodeGen.create(slot);
        }
        if (slot == null) {
            throw new SyntaxError("`" + name.text() + "` is not a variable; declare it with `let`", name.place());
        }
        return LocalsFactory.WriteNodeGen.create(slot, expression());
    }

    private Expression parenthesized() {
        Expression inner = expression();
        lexer.expect(")");
        return inner;
    }

    /** Only a step of a sequence declares, so a variable is always written before it is read. */
    private Expression declaration() {
        String name = lexer.name();
        lexer.expect("=");
        return scope.declare(name, expression());
    }

    private Expression conditional() {
        return new If(expression(), block(), !lexer.accept("else") ? nil() : lexer.accept("if") ? conditional() : block());
    }

    private Expression loop() {
        Expression condition = expression();
        int firstSlot = scope.slots;
        scope.loops++;
        Expression body = block();
        scope.loops--;
        return new While(condition, body, firstSlot, scope.slots);
    }

    /** A function sees its own variables and the global functions, so it needs no closure. */
    private Expression definition() {
        Scope outer = scope;
        scope = new Scope();
        String name = lexer.name();
        List<Expression> steps = new ArrayList<>();
        lexer.expect("(");
        list(() -> steps.add(scope.declare(lexer.name(), new Argument(steps.size()))));
        int arity = steps.size();
        steps.add(block());
        RootNode root = new FunctionRoot(language, scope.frame.build(), name, Block.of(steps));
        scope = outer;
        return GlobalsFactory.DefineNodeGen.create(new SipFunction(name, arity, root.getCallTarget()));
    }

    private static Expression nil() {
        return new Literal(Nil.VALUE);
    }
}

import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;

/** commonmark-java renders Markdown as HTML. */
final class WarmCommonMark {
    public static void main(String[] arguments) throws Exception {
        var text = new StringBuilder();
        for (var order : Data.orders(300)) {
            text.append("## %s\n\n> %s\n\nFrom [%s](/city/%3$s \"map\"), *order* `%d`.\n\n".formatted(order.customer(), order.note(), order.city(), order.id()));
            for (var item : order.items()) text.append("- **" + item.product() + "** &times; " + item.quantity() + "\n");
            text.append(order.paid() ? "\n" : "\n```\nunpaid\n```\n\n");
        }
        String markdown = text.toString();
        var parser = Parser.builder().build();
        var renderer = HtmlRenderer.builder().build();
        Warm.measure(() -> (long) renderer.render(parser.parse(markdown)).hashCode());
    }
}

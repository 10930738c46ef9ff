import com.github.mustachejava.DefaultMustacheFactory;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.Map;

/** Mustache.java renders orders as HTML. */
final class WarmMustache {
    private static final String PAGE = """
            {{#orders}}
              <h2 id="{{id}}">{{customer}} of {{city}}</h2>
              {{^paid}}<p>{{note}}</p>{{/paid}}
              {{#items}}<tr><td>{{product}}<td>{{quantity}}<td>{{price}} {{currency}}{{/items}}
            {{/orders}}
            """;

    public static void main(String[] arguments) throws Exception {
        var template = new DefaultMustacheFactory().compile(new StringReader(PAGE), "page");
        var model = Map.of("orders", Data.orders(1000), "currency", "EUR");
        Warm.measure(() -> (long) template.execute(new StringWriter(), model).toString().hashCode());
    }
}

import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.StringWriter;
import java.util.Locale;
import java.util.Map;

/** FreeMarker renders orders as HTML. */
final class WarmFreeMarker {
    private static final String PAGE = """
            <#ftl output_format="HTML">
            <#macro row item><tr><td>${item.product?cap_first}<td>${item.quantity}<td>${item.price?string("0.00")}</#macro>
            <#list orders as order>
              <h2 class="${order?item_parity}">${order.customer?upper_case} of ${order.city}</h2>
              <#if !order.paid><p>${order.note}</p></#if>
              <#assign count = 0>
              <#list order.items as item><@row item/><#assign count += item.quantity></#list>
              <p>${count} pieces
            </#list>
            """;

    public static void main(String[] arguments) throws Exception {
        var configuration = new Configuration(Configuration.VERSION_2_3_34);
        configuration.setLocale(Locale.US);
        var template = new Template("page", PAGE, configuration);
        var model = Map.of("orders", Data.orders(300));
        Warm.measure(() -> {
            var page = new StringWriter();
            template.process(model, page);
            return (long) page.toString().hashCode();
        });
    }
}

import org.jsoup.Jsoup;
import org.jsoup.safety.Safelist;

/** jsoup parses a page, selects from it, prints it and cleans it. */
final class WarmJsoup {
    public static void main(String[] arguments) throws Exception {
        var page = new StringBuilder("<!doctype html><title>Orders</title><body>");
        for (var order : Data.orders(100)) {
            page.append("<div class='order %s' id=o%d><h2><a href='/c?n=%s'>%3$s</a></h2><p>%s&nbsp;<br><table>"
                    .formatted(order.paid() ? "paid" : "open", order.id(), order.customer(), order.note()));
            for (var item : order.items()) page.append("<tr><td>" + item.product() + "<td><b>" + item.price() + "</b>");
            page.append("</table></div>\n");
        }
        String html = page.toString();
        Warm.measure(() -> {
            var document = Jsoup.parse(html);
            long found = document.select("div.paid td > b").size() + document.select("a[href^=/c]").text().length();
            return found + document.outerHtml().hashCode() + Jsoup.clean(html, Safelist.basic()).length();
        });
    }
}

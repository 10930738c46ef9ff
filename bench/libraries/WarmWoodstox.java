import com.ctc.wstx.stax.WstxInputFactory;
import com.ctc.wstx.stax.WstxOutputFactory;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import javax.xml.stream.XMLStreamConstants;

/** Woodstox writes orders as XML and reads them. */
final class WarmWoodstox {
    public static void main(String[] arguments) throws Exception {
        var orders = Data.orders(1000);
        var outputs = new WstxOutputFactory();
        var inputs = new WstxInputFactory();
        Warm.measure(() -> {
            var xml = new ByteArrayOutputStream();
            var writer = outputs.createXMLStreamWriter(xml, "UTF-8");
            writer.writeStartElement("orders");
            for (var order : orders) {
                writer.writeStartElement("order");
                writer.writeAttribute("customer", order.customer());
                writer.writeCharacters(order.note());
                for (var item : order.items()) {
                    writer.writeEmptyElement("item");
                    writer.writeAttribute("product", item.product());
                    writer.writeAttribute("quantity", Integer.toString(item.quantity()));
                }
                writer.writeEndElement();
            }
            writer.writeEndDocument();
            writer.close();
            long sum = 0;
            for (var reader = inputs.createXMLStreamReader(new ByteArrayInputStream(xml.toByteArray())); reader.hasNext(); ) {
                sum += switch (reader.next()) {
                    case XMLStreamConstants.START_ELEMENT -> reader.getAttributeCount() > 0 ? reader.getAttributeValue(0).length() : 0;
                    case XMLStreamConstants.CHARACTERS -> reader.getText().length();
                    default -> 1;
                };
            }
            return sum;
        });
    }
}

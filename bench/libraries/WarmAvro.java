import java.io.ByteArrayOutputStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** Avro builds, encodes and decodes generic records. */
final class WarmAvro {
    public static void main(String[] arguments) throws Exception {
        Schema line = SchemaBuilder.record("Item").fields().requiredString("product").requiredDouble("price").endRecord();
        Schema schema = SchemaBuilder.record("Order").fields().requiredLong("id").optionalString("note")
                .name("items").type().array().items(line).noDefault().endRecord();
        var writer = new GenericDatumWriter<GenericRecord>(schema);
        var reader = new GenericDatumReader<GenericRecord>(schema);
        var orders = Data.orders(1500);
        Warm.measure(() -> {
            var bytes = new ByteArrayOutputStream();
            var encoder = EncoderFactory.get().binaryEncoder(bytes, null);
            for (var order : orders) {
                var items = order.items().stream().map(item -> new GenericRecordBuilder(line).set("product", item.product()).set("price", item.price()).build());
                var record = new GenericRecordBuilder(schema).set("id", order.id()).set("note", order.paid() ? null : order.note());
                writer.write(record.set("items", items.toList()).build(), encoder);
            }
            encoder.flush();
            long sum = bytes.size();
            for (var decoder = DecoderFactory.get().binaryDecoder(bytes.toByteArray(), null); !decoder.isEnd(); ) {
                sum += (Long) reader.read(null, decoder).get("id");
            }
            return sum;
        });
    }
}

import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;

/** Protocol Buffers builds, writes and parses messages, with generated classes and by their descriptors. */
final class WarmProtobuf {
    public static void main(String[] arguments) throws Exception {
        var orders = Data.orders(200);
        FileDescriptorProto schema = DescriptorProtos.getDescriptor().toProto();
        Warm.measure(() -> {
            var list = ListValue.newBuilder();
            for (var order : orders) {
                list.addValuesBuilder().setStructValue(Struct.newBuilder()
                        .putFields("id", Value.newBuilder().setNumberValue(order.id()).build())
                        .putFields("paid", Value.newBuilder().setBoolValue(order.paid()).build())
                        .putFields("note", Value.newBuilder().setStringValue(order.note()).build()));
            }
            long sum = ListValue.parseFrom(list.build().toByteArray()).getSerializedSize();
            for (int round = 0; round < 10; round++) sum += FileDescriptorProto.parseFrom(schema.toByteArray()).getSerializedSize();
            return sum + DynamicMessage.parseFrom(FileDescriptorProto.getDescriptor(), schema.toByteString()).toByteArray().length;
        });
    }
}

import com.google.gson.Gson;
import com.google.gson.JsonParser;

/** Gson writes orders as JSON, and reads them as objects and as a tree. */
final class WarmGson {
    public static void main(String[] arguments) throws Exception {
        var orders = Data.orders(300);
        var gson = new Gson();
        Warm.measure(() -> {
            String json = gson.toJson(orders);
            Data.Order[] copy = gson.fromJson(json, Data.Order[].class);
            return copy[copy.length - 1].id() + JsonParser.parseString(json).toString().hashCode();
        });
    }
}

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Kryo writes and reads a graph of objects with cycles. */
final class WarmKryo {
    public static final class Person {
        long id;
        String name;
        boolean active;
        Person manager;
        List<Person> reports = new ArrayList<>();
        Map<String, Double> budgets = new HashMap<>();
    }

    public static void main(String[] arguments) throws Exception {
        var people = new ArrayList<Person>();
        for (var order : Data.orders(1000)) {
            var person = new Person();
            person.id = order.id();
            person.name = order.customer();
            person.active = order.paid();
            for (var item : order.items()) person.budgets.put(item.product(), item.price());
            if (!people.isEmpty()) {
                person.manager = people.get(people.size() / 5);
                person.manager.reports.add(person);
            }
            people.add(person);
        }
        var kryo = new Kryo();
        kryo.setReferences(true);
        List.of(Person.class, ArrayList.class, HashMap.class).forEach(kryo::register);
        Warm.measure(() -> {
            var output = new Output(4096, -1);
            kryo.writeObject(output, people.getFirst());
            Person copy = kryo.readObject(new Input(output.toBytes()), Person.class);
            return output.total() + copy.reports.getLast().id;
        });
    }
}

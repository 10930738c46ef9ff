import groovy.lang.Closure;
import groovy.lang.GroovyShell;

/** Groovy runs a dynamically typed script with closures. */
final class WarmGroovy {
    private static final String SCRIPT = """
            class Account {
                def name, total = 0
                def add(amount) { total += amount }
            }
            return { orders ->
                def accounts = [:]
                orders.findAll { it.paid() }.each { order ->
                    def account = accounts.computeIfAbsent(order.city()) { new Account(name: it) }
                    for (item in order.items()) account.add(item.quantity() * item.product().size())
                }
                def lines = accounts.values().sort { -it.total }.collect { "${it.name}: ${it.total}" }
                def steps = 0
                for (def n = 1; n < 3000; n++) steps += n % 3 == 0 ? n * 2 : 1
                lines.join('\\n').hashCode() + (long) steps
            }
            """;

    public static void main(String[] arguments) throws Exception {
        var script = (Closure<?>) new GroovyShell().evaluate(SCRIPT);
        Object orders = Data.orders(2000);
        Warm.measure(() -> (Long) script.call(orders));
    }
}

import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockConstruction;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.IntUnaryOperator;

/** Mockito attaches its agent to the running VM, and mocks what no subclass could. */
public final class Mocks {
    private Mocks() {}

    static final class Prices {
        static int tax() {
            return 19;
        }

        int of(int item) {
            return item + tax();
        }
    }

    record Customer(String name) {}

    static long total(Prices prices) {
        long total = 0;
        for (int item = 0; item < 1000; item++) {
            total += prices.of(item);
        }
        return total;
    }

    public static void main(String[] args) {
        long warm = 0;
        for (int round = 0; round < 5000; round++) {
            warm += total(new Prices());
        }
        System.out.println("real " + warm);

        Prices prices = mock(Prices.class);
        when(prices.of(anyInt())).thenReturn(2);
        System.out.println("final class " + prices.of(1) + " " + total(prices));
        verify(prices, times(1001)).of(anyInt());

        try (var statics = mockStatic(Prices.class)) {
            statics.when(Prices::tax).thenReturn(0);
            System.out.println("static method " + Prices.tax() + " " + total(new Prices()));
        }
        try (var constructed = mockConstruction(Prices.class)) {
            System.out.println("constructor " + total(new Prices()) + " " + constructed.constructed().size());
        }
        System.out.println("restored " + total(new Prices()));

        var epoch = Instant.ofEpochSecond(0);
        var nil = new UUID(0, 0);
        try (var clock = mockStatic(Instant.class); var ids = mockStatic(UUID.class)) {
            clock.when(Instant::now).thenReturn(epoch);
            ids.when(UUID::randomUUID).thenReturn(nil);
            System.out.println("library " + (Instant.now() == epoch) + " " + (UUID.randomUUID() == nil));
        }

        Customer customer = mock(Customer.class);
        when(customer.name()).thenReturn("mocked");
        IntUnaryOperator operator = mock(IntUnaryOperator.class);
        List<String> list = spy(new ArrayList<>(List.of("spied")));
        System.out.println(customer.name() + " " + operator.applyAsInt(3) + " " + list.get(0));
        verify(list).get(0);
    }
}

public class PlugIn implements java.util.function.LongSupplier {
    public long getAsLong() {
        long sum = 0;
        for (int number = 0; number < 100_000; number++) sum += number % 7;
        return sum;
    }
}

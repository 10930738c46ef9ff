import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntAVLTreeSet;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntComparators;
import it.unimi.dsi.fastutil.longs.LongHeapPriorityQueue;
import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.util.Random;

/** fastutil fills and reads maps, sets, lists and heaps of primitives. */
final class WarmFastutil {
    public static void main(String[] arguments) throws Exception {
        int[] numbers = new Random(1).ints(20_000, 0, 15_000).toArray();
        var words = Data.words(10_000);
        Warm.measure(() -> {
            var counts = new Int2IntOpenHashMap();
            for (int number : numbers) counts.addTo(number, 1);
            var heap = new LongHeapPriorityQueue();
            var repeated = new IntAVLTreeSet();
            for (var entry : counts.int2IntEntrySet()) {
                heap.enqueue((long) entry.getIntValue() << 32 | entry.getIntKey());
                if (entry.getIntValue() > 1) repeated.add(entry.getIntKey());
            }
            var ids = new Object2IntOpenHashMap<String>();
            var list = new IntArrayList();
            for (String word : words) {
                ids.putIfAbsent(word, ids.size());
                list.add(ids.getInt(word));
            }
            list.unstableSort(IntComparators.OPPOSITE_COMPARATOR);
            long sum = list.hashCode() + repeated.headSet(5000).size();
            while (!heap.isEmpty()) sum = 31 * sum + heap.dequeueLong();
            return sum;
        });
    }
}

import com.google.common.base.CharMatcher;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Multimaps;
import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;

/** Guava splits text into words, and counts, indexes, sorts and hashes them. */
final class WarmGuava {
    public static void main(String[] arguments) throws Exception {
        String text = Data.text(600);
        var splitter = Splitter.on(CharMatcher.whitespace()).trimResults(CharMatcher.is('.')).omitEmptyStrings();
        Warm.measure(() -> {
            var words = ImmutableList.copyOf(splitter.split(text));
            var counts = HashMultiset.create(words);
            var pairs = HashBasedTable.<String, String, Integer>create();
            for (int index = 1; index < words.size(); index++) pairs.put(words.get(index - 1), words.get(index), index);
            var filter = BloomFilter.<CharSequence>create(Funnels.unencodedCharsFunnel(), 4000);
            words.forEach(filter::put);
            long sum = pairs.size() + filter.approximateElementCount() + Multimaps.index(words, String::length).get(6).size();
            return sum + Joiner.on(',').join(ImmutableSortedSet.copyOf(counts.elementSet())).hashCode();
        });
    }
}

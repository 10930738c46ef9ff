import scala.collection.immutable.HashMap;
import scala.collection.immutable.List;
import scala.collection.immutable.TreeSet$;
import scala.jdk.javaapi.CollectionConverters;
import scala.math.Ordering;

/** Scala's library counts, groups and sorts words in its immutable collections. */
final class WarmScala {
    public static void main(String[] arguments) throws Exception {
        List<String> words = CollectionConverters.asScala(Data.words(6000)).toList();
        Ordering<String> order = Ordering.String$.MODULE$;
        Warm.measure(() -> {
            HashMap<String, Integer> counts = words.foldLeft(new HashMap<>(), (map, word) -> map.updated(word, map.getOrElse(word, () -> 0) + 1));
            List<String> joined = words.map(word -> word + counts.apply(word));
            long sum = joined.toVector().groupBy(String::length).hashCode() + TreeSet$.MODULE$.from(joined, order).range("f", "m").size();
            return sum + words.filter(word -> word.length() > 5).map(word -> word.substring(2)).mkString(",").hashCode();
        });
    }
}

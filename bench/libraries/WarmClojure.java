import clojure.java.api.Clojure;
import clojure.lang.IFn;

/** Clojure runs lazy sequences, transducers and multimethods over persistent collections. */
final class WarmClojure {
    private static final String PROGRAM = """
            (defmulti score :kind)
            (defmethod score :long [{:keys [word n]}] (* n (count word)))
            (defmethod score :short [{:keys [n]}] n)
            (fn [words]
              (let [entries (for [[word n] (frequencies words)] {:word word :n n :kind (if (> (count word) 6) :long :short)})
                    index (reduce (fn [index entry] (update-in index [(first (:word entry)) (:kind entry)] (fnil conj []) entry)) {} entries)]
                (+ (transduce (comp (mapcat vals) cat (map score) (filter odd?)) + (vals index))
                   (->> entries (sort-by (juxt :n :word)) (map :word) (partition 2 1) (map #(apply str %)) (into #{}) count))))
            """;

    public static void main(String[] arguments) throws Exception {
        var program = (IFn) Clojure.var("clojure.core", "load-string").invoke(PROGRAM);
        var words = Data.words(3000);
        Warm.measure(() -> (Long) program.invoke(words));
    }
}

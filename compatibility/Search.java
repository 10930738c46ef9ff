import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.FSDirectory;

/** Lucene: indexes seeded text with merges in the background, then searches the memory-mapped index. */
final class Search {
    private static final List<String> WORDS =
            List.of("the quick foxes jumped over lazy dogs while rivers kept running under old stone bridges".split(" "));

    public static void main(String[] arguments) throws Exception {
        try (var analyzer = new EnglishAnalyzer(); var directory = FSDirectory.open(Path.of("index"))) {
            System.out.println(directory.getClass().getName());
            // This policy keeps documents in order, so that equal scores rank alike however the merges are timed.
            var settings = new IndexWriterConfig(analyzer).setMaxBufferedDocs(1000).setMergePolicy(new LogDocMergePolicy());
            try (var writer = new IndexWriter(directory, settings)) {
                var random = new Random(1);
                for (int id = 0; id < 20_000; id++) {
                    var words = random.ints(3 + random.nextInt(30), 0, WORDS.size()).mapToObj(WORDS::get);
                    var document = new Document();
                    document.add(new StoredField("id", id));
                    document.add(new TextField("text", words.collect(Collectors.joining(" ")), Field.Store.YES));
                    writer.addDocument(document);
                }
            }
            try (var reader = DirectoryReader.open(directory)) {
                var searcher = new IndexSearcher(reader);
                for (var text : List.of("fox", "+river -dog", "\"stone bridge\"", "quack~1", "ju* OR lazy^2")) {
                    var query = new QueryParser("text", analyzer).parse(text);
                    System.out.println(query + ": " + searcher.count(query));
                    for (var hit : searcher.search(query, 3).scoreDocs) {
                        var document = searcher.storedFields().document(hit.doc);
                        System.out.println("  " + hit.score + " " + document.get("id") + " " + document.get("text"));
                    }
                }
            }
        }
    }
}

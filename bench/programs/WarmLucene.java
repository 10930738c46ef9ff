import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Lucene indexes the lines of lodash.js and searches them. Takes the folder of inputs. */
final class WarmLucene {
    private static final List<String> QUERIES =
            List.of("array", "+function -value", "\"returns the new\"", "iterate~1", "obj* OR string^2", "param AND (key OR index)");

    public static void main(String[] arguments) throws Exception {
        List<String> lines = Files.readAllLines(Path.of(arguments[0], "lodash/lodash.js"));
        try (var analyzer = new EnglishAnalyzer()) {
            Warm.measure(() -> {
                try (var directory = new ByteBuffersDirectory()) {
                    index(directory, analyzer, lines);
                    return search(directory, analyzer);
                }
            });
        }
    }

    private static void index(Directory directory, Analyzer analyzer, List<String> lines) throws Exception {
        // Merges keep the documents in order, so that equal scores always rank alike.
        var settings = new IndexWriterConfig(analyzer).setMaxBufferedDocs(1500);
        settings.setMergePolicy(new LogDocMergePolicy()).setMergeScheduler(new SerialMergeScheduler());
        try (var writer = new IndexWriter(directory, settings)) {
            for (String line : lines) {
                var document = new Document();
                document.add(new TextField("text", line, Field.Store.YES));
                writer.addDocument(document);
            }
        }
    }

    private static long search(Directory directory, Analyzer analyzer) throws Exception {
        long sum = 0;
        try (var reader = DirectoryReader.open(directory)) {
            var searcher = new IndexSearcher(reader);
            searcher.setQueryCache(null);
            for (int hits = 1; hits <= 15; hits++) {
                for (String text : QUERIES) {
                    var query = new QueryParser("text", analyzer).parse(text);
                    for (var hit : searcher.search(query, hits).scoreDocs) sum = sum * 31 + hit.doc + Float.hashCode(hit.score);
                    sum += searcher.count(query) + searcher.storedFields().document(hits * 1000).get("text").length();
                }
            }
        }
        return sum;
    }
}

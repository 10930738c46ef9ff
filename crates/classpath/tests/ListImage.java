import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeSet;

/** Lists the files in another JDK home's image, and then the modules that have a folder for java.util. */
public class ListImage {
    public static void main(String[] args) throws Exception {
        try (var image = FileSystems.newFileSystem(URI.create("jrt:/"), Map.of("java.home", args[0]))) {
            var lines = new TreeSet<String>();
            for (var file : Files.walk(image.getPath("/modules")).filter(Files::isRegularFile).toList()) {
                lines.add(file + " " + Files.readAllBytes(file).length);
            }
            System.out.println(String.join("\n", lines));
            Files.list(image.getPath("/packages/java.util")).forEach(link -> System.out.println(link.getFileName()));
        }
    }
}

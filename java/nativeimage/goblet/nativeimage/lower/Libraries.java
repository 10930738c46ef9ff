package goblet.nativeimage.lower;

import goblet.nativeimage.BuildError;
import goblet.nativeimage.c.Symbols;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Embeds the C libraries that lie in the program's own folders, since the machine that runs it may lack them. */
final class Libraries {
    /** The shared library that is made of all the static ones. */
    private static final String LINKED = "goblet-static";

    private Libraries() {}

    /** Returns the names to search at run time. */
    static List<String> gather(Contexts contexts, Path scratch) throws IOException, InterruptedException {
        Path embedded = Files.createDirectories(scratch.resolve("goblet-lowered")).resolve(Symbols.EMBEDDED);
        var names = new ArrayList<String>();
        var archives = new ArrayList<String>();
        for (String name : contexts.libraries) {
            Optional<Path> shared = find(contexts, "lib" + name + ".so"), archive = find(contexts, "lib" + name + ".a");
            if (shared.isPresent()) {
                Files.copy(shared.get(), Files.createDirectories(embedded).resolve(shared.get().getFileName()));
            }
            if (shared.isEmpty() && archive.isPresent()) {
                archives.add(archive.get().toString());
            } else {
                names.add(name);
            }
        }
        if (!archives.isEmpty()) {
            Path linked = Files.createDirectories(embedded).resolve("lib" + LINKED + ".so");
            var options = new ArrayList<>(List.of("-shared", "-o", linked.toString(), "-Wl,--whole-archive"));
            options.addAll(archives);
            options.addAll(List.of("-Wl,--no-whole-archive", "-lm"));
            contexts.folders.forEach(folder -> options.add("-L" + folder));
            names.forEach(name -> options.add("-l" + name));
            String failure = Query.compile(options);
            if (failure != null) {
                throw new BuildError("cannot link " + String.join(", ", archives), failure,
                        "compile them with `-fPIC`, or build shared libraries instead");
            }
            names.add(LINKED);
        }
        return names;
    }

    private static Optional<Path> find(Contexts contexts, String file) {
        return contexts.folders.stream().map(folder -> Path.of(folder, file)).filter(Files::isRegularFile).findFirst();
    }
}

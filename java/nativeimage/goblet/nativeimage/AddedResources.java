package goblet.nativeimage;

import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.HashMap;
import java.util.Map;

/** Resources that a build made up, behind a URL at the end of the class path. The executable keeps this state. */
public final class AddedResources extends URLStreamHandler {
    private static final Map<String, byte[]> CONTENTS = new HashMap<>();

    private AddedResources() {}

    public static void add(String path, byte[] contents) {
        if (CONTENTS.isEmpty()) {
            try {
                Requests.classPathEntry(URL.of(URI.create("resource:/"), new AddedResources()));
            } catch (MalformedURLException e) {
                throw new UncheckedIOException(e);
            }
        }
        CONTENTS.put(path.startsWith("/") ? path : "/" + path, contents.clone());
    }

    @Override
    protected URLConnection openConnection(URL url) throws IOException {
        byte[] contents = CONTENTS.get(URI.create(url.toString()).getPath());
        if (contents == null) {
            throw new FileNotFoundException(url.toString());
        }
        return new URLConnection(url) {
            @Override
            public void connect() {
                connected = true;
            }

            @Override
            public long getContentLengthLong() {
                return contents.length;
            }

            @Override
            public InputStream getInputStream() {
                return new ByteArrayInputStream(contents);
            }
        };
    }
}

package goblet.nativeimage.substitute;

import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_STATIC;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** The class files on the class path and in the JDK, with the changes made to them so far. */
public final class Classes {
    static final String SUFFIX = ".class";

    /** Code may merge types of an absent library on a path that never runs. */
    private static final ClassFile FORMAT = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(
            ClassHierarchyResolver.ofResourceParsing(ClassLoader.getSystemClassLoader())
                    .orElse(_ -> ClassHierarchyResolver.ClassHierarchyInfo.ofClass(ConstantDescs.CD_Object))
                    .cached()));

    /** A file in the class path's entry at {@code position}. The jar is null for a folder. */
    private record Origin(int position, JarFile jar, String file) {}

    private final List<Path> entries = new ArrayList<>();
    private final Map<String, Origin> origins = new TreeMap<>();
    private final Map<String, byte[]> changed = new TreeMap<>();
    private final Map<ClassDesc, ClassModel> models = new HashMap<>();

    public Classes(String classPath) throws IOException {
        for (String name : classPath.split(File.pathSeparator)) {
            Path entry = Path.of(name);
            int position = entries.size();
            entries.add(entry);
            if (Files.isDirectory(entry)) {
                try (var files = Files.walk(entry, FileVisitOption.FOLLOW_LINKS)) {
                    files.map(file -> entry.relativize(file).toString())
                            .forEach(file -> add(file, new Origin(position, null, file)));
                }
            } else {
                var jar = new JarFile(entry.toFile(), false, ZipFile.OPEN_READ, Runtime.version());
                jar.versionedStream()
                        .forEach(file -> add(file.getName(), new Origin(position, jar, file.getRealName())));
            }
        }
    }

    private void add(String file, Origin origin) {
        if (file.endsWith(SUFFIX) && !file.startsWith("META-INF/") && !Jdk.hasPackage(packageOf(file))) {
            origins.putIfAbsent(file.substring(0, file.length() - SUFFIX.length()), origin);
        }
    }

    public static String internalName(ClassDesc type) {
        String descriptor = type.descriptorString();
        return type.isClassOrInterface() ? descriptor.substring(1, descriptor.length() - 1) : descriptor;
    }

    static String packageOf(String internalName) {
        return internalName.substring(0, Math.max(0, internalName.lastIndexOf('/'))).replace('/', '.');
    }

    /** The internal names of the class path's classes, sorted. */
    public Set<String> names() {
        return origins.keySet();
    }

    public boolean has(ClassDesc type) {
        return origins.containsKey(internalName(type));
    }

    /** Whether the class is in goblet's own jar, which comes first. */
    public boolean isOfApi(ClassDesc type) {
        return has(type) && origins.get(internalName(type)).position == 0;
    }

    /** Whether the class with this internal name is a part of GraalVM's C interface, or of goblet's code for that. */
    public static boolean isOfCInterface(String name) {
        return name.startsWith("goblet/nativeimage/c/") || name.startsWith("org/graalvm/word/") || Stream
                .of("c/", "CurrentIsolate", "Isolate", "ObjectHandle", "PinnedObject", "StackValue", "UnmanagedMemory")
                .anyMatch(part -> name.startsWith("org/graalvm/nativeimage/" + part));
    }

    /** Whether a class of the class path is the program's, and not a library's: in a folder, or beside {@code main}. */
    public boolean isOwn(ClassDesc type, String main) {
        Origin origin = origins.get(internalName(type));
        return origin.jar == null || origins.containsKey(main) && origins.get(main).jar == origin.jar;
    }

    List<ClassDesc> changedInJdk() {
        return changed.keySet().stream().map(ClassDesc::ofInternalName).filter(Jdk::has).toList();
    }

    /** Of a class on the class path or in the JDK. Null if it is in neither. */
    public byte[] bytes(String name) {
        Origin origin = origins.get(name);
        if (changed.containsKey(name)) {
            return changed.get(name);
        }
        try (var in = origin == null ? ClassLoader.getSystemResourceAsStream(name + SUFFIX)
                : origin.jar == null ? Files.newInputStream(entries.get(origin.position).resolve(origin.file))
                : origin.jar.getInputStream(origin.jar.getEntry(origin.file))) {
            return in == null ? null : in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Null if there is no such class. */
    public ClassModel model(ClassDesc type) {
        return models.computeIfAbsent(type, _ -> {
            byte[] bytes = bytes(internalName(type));
            return bytes == null ? null : FORMAT.parse(bytes);
        });
    }

    /** The owner must declare it. */
    MethodModel method(Ref method) {
        var declared = model(method.owner()).methods().stream();
        return declared.filter(it -> Ref.of(method.owner(), it).equals(method)).findFirst().orElseThrow();
    }

    void add(ClassDesc type, byte[] bytes) {
        changed.put(internalName(type), bytes);
    }

    public void transform(ClassDesc type, ClassTransform transform) {
        changed.put(internalName(type), FORMAT.transformClass(model(type), transform));
        models.remove(type);
    }

    /** Runs a transformation for what it does on the way. */
    public void rehearse(ClassDesc type, ClassTransform transform) {
        ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).transformClass(model(type), transform);
    }

    /** Null unless the owner itself declares the member. */
    AccessFlags flags(Ref member) {
        ClassModel model = model(member.owner());
        var found = member.isMethod()
                ? model.methods().stream().filter(it -> Ref.of(member.owner(), it).equals(member)).map(it -> it.flags())
                : model.fields().stream().filter(it -> Ref.of(member.owner(), it).equals(member)).map(it -> it.flags());
        return found.findFirst().orElse(null);
    }

    /** The declaration that a reference leads to (JVMS 5.4.3), or null if there is none. */
    public Ref resolve(Ref member) {
        ClassModel model = member.owner().isArray() ? null : model(member.owner());
        if (model == null) {
            return null;
        } else if (flags(member) != null) {
            return member;
        } else if (member.name().equals(ConstantDescs.INIT_NAME)) {
            return null;
        }
        var ofSuperclass = declarations(member, model.superclass().stream());
        var ofInterfaces = declarations(member, model.interfaces().stream())
                .filter(it -> !it.isMethod() || (flags(it).flagsMask() & (ACC_STATIC | ACC_PRIVATE)) == 0);
        var found = member.isMethod() ? Stream.concat(ofSuperclass, ofInterfaces)
                : Stream.concat(ofInterfaces, ofSuperclass);
        return found.findFirst().orElse(null);
    }

    private Stream<Ref> declarations(Ref member, Stream<ClassEntry> types) {
        return types.map(type -> resolve(member.in(type.asSymbol()))).filter(Objects::nonNull);
    }

    /**
     * Writes a copy of each changed jar to {@code jars/POSITION/}, so that its classes keep their manifest, and of each
     * changed folder from the position {@code firstModule} on. The changed classes of other folders go to
     * {@code loose}, and those of the JDK to {@code modules/MODULE/} beside that.
     */
    public void write(Path jars, Path loose, int firstModule) throws IOException {
        Path modules = loose.resolveSibling("modules");
        var byJar = new TreeMap<Integer, Map<String, byte[]>>();
        for (var change : changed.entrySet()) {
            Origin origin = origins.get(change.getKey());
            if (origin == null) {
                Path module = modules.resolve(Jdk.moduleOf(ClassDesc.ofInternalName(change.getKey())).getName());
                Files.write(withFolders(module.resolve(change.getKey() + SUFFIX)), change.getValue());
            } else if (origin.jar == null && origin.position < firstModule) {
                Files.write(withFolders(loose.resolve(origin.file)), change.getValue());
            } else {
                byJar.computeIfAbsent(origin.position, _ -> new HashMap<>()).put(origin.file, change.getValue());
            }
        }
        for (var changes : byJar.entrySet()) {
            Path jar = entries.get(changes.getKey());
            Path copy = jars.resolve(changes.getKey().toString()).resolve(jar.getFileName());
            if (Files.isDirectory(jar)) {
                copyFolder(jar, changes.getValue(), copy);
            } else {
                copy(jar, changes.getValue(), copy);
            }
        }
    }

    static Path withFolders(Path file) throws IOException {
        Files.createDirectories(file.getParent());
        return file;
    }

    private static void copyFolder(Path folder, Map<String, byte[]> changes, Path copy) throws IOException {
        try (var files = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            for (Path file : files.filter(Files::isRegularFile).map(folder::relativize).toList()) {
                byte[] change = changes.get(file.toString());
                Path written = withFolders(copy.resolve(file));
                Files.write(written, change != null ? change : Files.readAllBytes(folder.resolve(file)));
            }
        }
    }

    private static void copy(Path jar, Map<String, byte[]> changes, Path copy) throws IOException {
        try (var in = new ZipFile(jar.toFile());
                var out = new ZipOutputStream(Files.newOutputStream(withFolders(copy)))) {
            for (String name : in.stream().map(ZipEntry::getName).distinct().filter(it -> !isSignature(it)).toList()) {
                var entry = new ZipEntry(name);
                // Some jars have dates that do not exist.
                entry.setTimeLocal(LocalDateTime.of(1980, 2, 1, 0, 0));
                out.putNextEntry(entry);
                try (var contents = in.getInputStream(in.getEntry(name))) {
                    out.write(changes.containsKey(name) ? changes.get(name) : contents.readAllBytes());
                }
            }
        }
    }

    /** A signature would no longer hold. */
    private static boolean isSignature(String file) {
        return file.startsWith("META-INF/") && file.matches("META-INF/[^/]+\\.(SF|RSA|DSA|EC)");
    }
}

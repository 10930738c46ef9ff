import java.io.*;
import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.module.*;
import java.lang.reflect.InvocationTargetException;
import java.net.URI;
import java.util.*;
import java.util.stream.Stream;

import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

/** The VM enforces what modules read and export, and follows changes to both. */
public class ModuleLayers {
    static final ClassDesc TARGET = ClassDesc.of("lib.Target");

    static byte[] classFile(String name) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(ACC_PUBLIC)
                .withMethodBody("run", MTD_void, ACC_PUBLIC | ACC_STATIC, code -> (name.equals("app.Failing")
                        ? code.iconst_0().iconst_0().idiv() : code.ldc(TARGET)).return_()));
    }

    static ModuleReference reference(ModuleDescriptor descriptor) {
        return new ModuleReference(descriptor, null) {
            public ModuleReader open() {
                return new ModuleReader() {
                    public Optional<URI> find(String name) { return Optional.empty(); }
                    public Stream<String> list() { return Stream.empty(); }
                    public void close() {}
                    public Optional<InputStream> open(String name) {
                        return Optional.of(new ByteArrayInputStream(classFile(name.replace(".class", "").replace('/', '.'))));
                    }
                };
            }
        };
    }

    static void run(Module module, String name) throws Exception {
        try {
            Class.forName(module, name).getMethod("run").invoke(null);
            System.out.println("fine");
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause() + " at " + e.getCause().getStackTrace()[0]);
        }
    }

    public static void main(String[] args) throws Exception {
        Map<String, ModuleReference> modules = Map.of(
                "app", reference(ModuleDescriptor.newModule("app").version("1.2").exports("app").build()),
                "lib", reference(ModuleDescriptor.newModule("lib").packages(Set.of("lib")).build()));
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.ofNullable(modules.get(name)); }
            public Set<ModuleReference> findAll() { return Set.copyOf(modules.values()); }
        };
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), modules.keySet());
        ModuleLayer.Controller controller = ModuleLayer.defineModulesWithOneLoader(configuration, List.of(ModuleLayer.boot()), null);
        Module app = controller.layer().findModule("app").get(), lib = controller.layer().findModule("lib").get();

        run(app, "app.First");
        controller.addReads(app, lib);
        run(app, "app.Second");
        controller.addExports(lib, "lib", app);
        run(app, "app.Third");
        run(app, "app.First");
        run(app, "app.Failing");
        System.out.println(Class.forName(app, "app.Third").arrayType().getModule() + " " + String.class.getPackage());
        System.out.println(Arrays.stream(Package.getPackages()).anyMatch(p -> p.getName().equals("java.util")));
    }
}

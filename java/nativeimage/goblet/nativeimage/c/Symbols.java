package goblet.nativeimage.c;

import java.io.File;
import java.net.URL;

/** Finds C functions at their first call, since a build has no linker. */
public final class Symbols {
    /** Where a build puts the libraries that it has found in the program's own folders. */
    public static final String EMBEDDED = "META-INF/goblet/";

    /** What GraalVM links every image with, as far as that is not a part of the C library. */
    private static final String USUAL = "m/z/dl/pthread/rt";

    /** A library's plain name is often missing, or is a script for the linker. Its real one ends in a version. */
    private static final int VERSIONS = 32;

    private Symbols() {}

    /** The name of the method that a build puts between C and an entry point. */
    public static String bridgeName(String name, Class<?>[] parameters) {
        int hash = 0;
        for (Class<?> parameter : parameters) {
            hash = 31 * hash + parameter.getName().hashCode();
        }
        return name.concat("$entry$").concat(Integer.toHexString(hash));
    }

    public static String entryName(Class<?> holder, String name, Class<?>[] parameters) {
        return String.join(".", holder.getName().replace('.', '/'), bridgeName(name, parameters));
    }

    public static long entryPoint(String name) {
        long address = Vm.entryPoint(name);
        if (address == 0) {
            throw new UnsatisfiedLinkError(name.split("\\$entry")[0] + " is no entry point with those parameters");
        }
        return address;
    }

    public static long function(String name) {
        long address = Vm.entryPoint(name);
        address = address != 0 ? address : search(Natives.libraries(), name);
        address = address != 0 ? address : Vm.findSymbol(null, name);
        address = address != 0 ? address : search(USUAL, name);
        if (address == 0) {
            throw new UnsatisfiedLinkError("no library has the C function " + name + "; name one with @CLibrary, "
                    + "and put it on the library path or beside " + Vm.imageFile());
        }
        return address;
    }

    private static long search(String libraries, String name) {
        long address = 0;
        for (String library : libraries.split("/")) {
            address = address != 0 || library.isEmpty() ? address : searchIn("lib" + library + ".so", name);
        }
        return address;
    }

    private static long searchIn(String file, String name) {
        long address = Vm.findSymbol(file, name);
        File beside = new File(new File(Vm.imageFile()).getParent(), file);
        address = address != 0 ? address : Vm.findSymbol(beside.getPath(), name);
        URL embedded = address != 0 ? null : ClassLoader.getSystemResource(EMBEDDED + file);
        address = embedded != null ? Vm.findSymbol(embedded.getPath(), name) : address;
        for (int version = 0; address == 0 && version < VERSIONS; version++) {
            address = Vm.findSymbol(file + "." + version, name);
        }
        return address;
    }
}

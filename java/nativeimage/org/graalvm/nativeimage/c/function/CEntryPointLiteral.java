package org.graalvm.nativeimage.c.function;

import goblet.nativeimage.c.Symbols;
import goblet.nativeimage.c.Word;

/** The C function of an entry point. It holds only a name, so a build can make one. */
public final class CEntryPointLiteral<T extends CFunctionPointer> {
    private final String name;
    private volatile long address;

    private CEntryPointLiteral(String name) {
        this.name = name;
    }

    public static <T extends CFunctionPointer> CEntryPointLiteral<T> create(
            Class<?> holder, String name, Class<?>... parameters) {
        return new CEntryPointLiteral<>(Symbols.entryName(holder, name, parameters));
    }

    public T getFunctionPointer() {
        if (address == 0) {
            address = Symbols.entryPoint(name);
        }
        return Word.of(address);
    }
}

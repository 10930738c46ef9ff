package com.oracle.truffle.api.impl;

public class DefaultRuntimeAccessor {
    public static Accessor.EngineSupport ENGINE;
    public static Accessor.FrameSupport FRAME;
    public static Accessor.InstrumentSupport INSTRUMENT;
    public static Accessor.LanguageSupport LANGUAGE;
    public static Accessor.NodeSupport NODES;

    static class DefaultRuntimeSupport extends Accessor.RuntimeSupport {
        DefaultRuntimeSupport(Object permission) {}
    }
}

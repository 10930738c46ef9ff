package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.RootCallTarget;
import com.oracle.truffle.api.frame.Frame;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;

public class Accessor {
    static class RuntimeSupport {}

    static class EngineSupport {
        native <T> T getOrCreateRuntimeData(Object layer);
    }

    static class FrameSupport {
        native boolean getMaterializeCalled(FrameDescriptor descriptor);
    }

    static class InstrumentSupport {
        native void onFirstExecution(RootNode root, boolean validates);
        native void onLoad(RootNode root);
    }

    static class LanguageSupport {
        native void addStackFrameInfo(Node location, RootCallTarget target, Throwable thrown, Frame frame);
    }

    static class NodeSupport {
        native int adoptChildrenAndCount(RootNode root);
        native RootNode cloneUninitialized(CallTarget source, RootNode root, RootNode uninitialized);
        native CallTarget getCallTargetWithoutInitialization(RootNode root);
        native Object getSharingLayer(RootNode root);
        native boolean isCloneUninitializedSupported(RootNode root);
        native boolean isTrivial(RootNode root);
        native boolean prepareForCompilation(RootNode root, boolean isRoot, int tier, boolean isLastTier);
    }
}

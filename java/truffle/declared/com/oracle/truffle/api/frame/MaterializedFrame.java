package com.oracle.truffle.api.frame;

public interface MaterializedFrame extends VirtualFrame {}

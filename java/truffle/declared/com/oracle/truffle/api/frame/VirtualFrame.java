package com.oracle.truffle.api.frame;

public interface VirtualFrame extends Frame {}

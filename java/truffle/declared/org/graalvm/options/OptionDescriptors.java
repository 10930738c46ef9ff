package org.graalvm.options;

import java.util.List;

public interface OptionDescriptors {
    static OptionDescriptors create(List<OptionDescriptor> descriptors) {
        return null;
    }
}

package org.graalvm.nativeimage;

import goblet.nativeimage.c.Vm;
import goblet.nativeimage.c.Word;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.word.PointerBase;
import org.graalvm.word.UnsignedWord;

/** Makes and ends isolates, and attaches the calling thread to them. */
public final class Isolates {
    private Isolates() {}

    public static final class IsolateException extends RuntimeException {
        private static final long serialVersionUID = 1;

        public IsolateException(String message) {
            super(message);
        }
    }

    /** goblet has none, so only {@link #NO_DOMAIN} can be used. */
    public interface ProtectionDomain {
        ProtectionDomain NO_DOMAIN = new ProtectionDomain() {};
        ProtectionDomain NEW_DOMAIN = new ProtectionDomain() {};
    }

    public static final class CreateIsolateParameters {
        private final UnsignedWord reservedSize;
        private final String auxiliaryImage;
        private final UnsignedWord auxiliarySize;
        private final List<String> arguments;
        private final ProtectionDomain domain;

        public static final class Builder {
            private UnsignedWord reservedSize;
            private String auxiliaryImage;
            private UnsignedWord auxiliarySize;
            private final List<String> arguments = new ArrayList<>();
            private ProtectionDomain domain = ProtectionDomain.NO_DOMAIN;

            public Builder() {}

            /** The most that the isolate's heap may take. */
            public Builder reservedAddressSpaceSize(UnsignedWord size) {
                reservedSize = size;
                return this;
            }

            public Builder auxiliaryImagePath(String path) {
                auxiliaryImage = path;
                return this;
            }

            public Builder auxiliaryImageReservedSpaceSize(UnsignedWord size) {
                auxiliarySize = size;
                return this;
            }

            /** An option of {@code java}, such as {@code -Xmx64m}. */
            public Builder appendArgument(String argument) {
                arguments.add(argument);
                return this;
            }

            public Builder setProtectionDomain(ProtectionDomain protectionDomain) {
                domain = protectionDomain;
                return this;
            }

            public CreateIsolateParameters build() {
                return new CreateIsolateParameters(this);
            }
        }

        private CreateIsolateParameters(Builder builder) {
            reservedSize = builder.reservedSize;
            auxiliaryImage = builder.auxiliaryImage;
            auxiliarySize = builder.auxiliarySize;
            arguments = List.copyOf(builder.arguments);
            domain = builder.domain;
        }

        public static CreateIsolateParameters getDefault() { return new Builder().build(); }

        public UnsignedWord getReservedAddressSpaceSize() { return reservedSize; }
        public String getAuxiliaryImagePath() { return auxiliaryImage; }
        public UnsignedWord getAuxiliaryImageReservedSpaceSize() { return auxiliarySize; }
        public List<String> getArguments() { return arguments; }
        public ProtectionDomain getProtectionDomain() { return domain; }
    }

    public static IsolateThread createIsolate(CreateIsolateParameters parameters) throws IsolateException {
        if (parameters.auxiliaryImage != null || parameters.domain != ProtectionDomain.NO_DOMAIN) {
            throw new IsolateException("goblet has no auxiliary images or protection domains");
        }
        try {
            String[] options = parameters.arguments.toArray(new String[0]);
            return Word.of(Vm.createIsolate(options, parameters.reservedSize.rawValue()));
        } catch (IllegalStateException refused) {
            throw new IsolateException(refused.getMessage());
        }
    }

    public static IsolateThread attachCurrentThread(Isolate isolate) throws IsolateException {
        long thread = Vm.attach(address(isolate));
        if (thread == 0) {
            throw new IsolateException("the isolate is being torn down, or its heap is full");
        }
        return Word.of(thread);
    }

    /** The null pointer if the calling thread is not attached. */
    public static IsolateThread getCurrentThread(Isolate isolate) throws IsolateException {
        return Word.of(Vm.threadIn(address(isolate)));
    }

    public static Isolate getIsolate(IsolateThread thread) throws IsolateException {
        return Word.of(Vm.isolateOf(address(thread)));
    }

    public static void detachThread(IsolateThread thread) throws IsolateException {
        try {
            Vm.detach(address(thread));
        } catch (IllegalStateException refused) {
            throw new IsolateException(refused.getMessage());
        }
    }

    public static void tearDownIsolate(IsolateThread thread) throws IsolateException {
        try {
            Vm.tearDown(address(thread));
        } catch (IllegalStateException refused) {
            throw new IsolateException(refused.getMessage());
        }
    }

    private static long address(PointerBase pointer) {
        if (pointer.isNull()) {
            throw new IsolateException("the isolate or thread is the null pointer");
        }
        return pointer.rawValue();
    }
}

package org.graalvm.nativeimage;

/** Systems and processors, as types. A platform belongs to each group that it is a subtype of. */
public interface Platform {
    String PLATFORM_PROPERTY_NAME = "svm.platform";

    static boolean includedIn(Class<? extends Platform> group) {
        return group.isInstance(ImageSingletons.lookup(Platform.class));
    }

    default String getOS() {
        throw new UnsupportedOperationException(getClass().getName() + " names no operating system");
    }

    default String getArchitecture() {
        throw new UnsupportedOperationException(getClass().getName() + " names no processor");
    }

    interface AMD64 extends Platform {
        @Override
        default String getArchitecture() {
            return "amd64";
        }
    }

    interface AARCH64 extends Platform {
        @Override
        default String getArchitecture() {
            return "aarch64";
        }
    }

    interface RISCV64 extends Platform {
        @Override
        default String getArchitecture() {
            return "riscv64";
        }
    }

    interface LINUX extends Platform {
        @Override
        default String getOS() {
            return "linux";
        }
    }

    interface ANDROID extends LINUX {
        @Override
        default String getOS() {
            return "android";
        }
    }

    interface DARWIN extends Platform {}

    interface IOS extends DARWIN {
        @Override
        default String getOS() {
            return "ios";
        }
    }

    interface MACOS extends DARWIN {
        @Override
        default String getOS() {
            return "darwin";
        }
    }

    interface WINDOWS extends Platform {
        @Override
        default String getOS() {
            return "windows";
        }
    }

    interface LINUX_AMD64_BASE extends LINUX, AMD64 {}

    interface LINUX_AARCH64_BASE extends LINUX, AARCH64 {}

    interface DARWIN_AMD64 extends DARWIN, AMD64 {}

    interface DARWIN_AARCH64 extends DARWIN, AARCH64 {}

    class LINUX_AMD64 implements LINUX_AMD64_BASE {}

    final class LINUX_AARCH64 implements LINUX_AARCH64_BASE {}

    final class LINUX_RISCV64 implements LINUX, RISCV64 {}

    final class ANDROID_AARCH64 implements ANDROID, LINUX_AARCH64_BASE {}

    final class IOS_AMD64 implements IOS, DARWIN_AMD64 {}

    final class IOS_AARCH64 implements IOS, DARWIN_AARCH64 {}

    final class MACOS_AMD64 implements MACOS, DARWIN_AMD64 {}

    final class MACOS_AARCH64 implements MACOS, DARWIN_AARCH64 {}

    final class WINDOWS_AMD64 implements WINDOWS, AMD64 {}

    final class WINDOWS_AARCH64 implements WINDOWS, AARCH64 {}

    /** Marks what only a build uses. */
    final class HOSTED_ONLY implements Platform {
        private HOSTED_ONLY() {}
    }
}

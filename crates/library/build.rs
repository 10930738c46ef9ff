//! Links the library so that it needs only the C library, and is never unloaded.

fn main() {
    // The standard library's unwinder would otherwise come from `libgcc_s.so`.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    // Its threads, signal handlers and destructors of thread keys may outlast `dlclose`.
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete,--build-id=sha1");
    // A build turns this entry of the dynamic section into the one that debuggers need of an executable.
    println!("cargo::rustc-link-arg=-Wl,-soname,libgoblet_library.so");
    println!("cargo::rustc-link-arg=-T{}/../goblet/start.ld", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=../goblet/start.ld");
}

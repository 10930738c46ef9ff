//! Links the binary so that it, and every executable made from it, starts quickly and needs only the C library.

fn main() {
    let target = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let is_static = target("FEATURE").split(',').any(|feature| feature == "crt-static");
    if target("OS") == "linux" && target("ENV") == "gnu" && !is_static {
        // The standard library's unwinder would otherwise come from `libgcc_s.so`.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
        // Relocating the tables of natives would copy a hundred pages at every start. The range, which holds the heap
        // and all generated code, still gets a random address.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

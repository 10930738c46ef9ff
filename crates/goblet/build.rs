//! Links the binaries so that they, and the executables made from them, start quickly and need only the C library, or
//! not even that.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const STATIC_RUNTIME: &str = "goblet-static-runtime";
const ORDER: &str = "start.ld";

/// The shared libraries that the standard library asks for, and the archives that stand in for each.
const ARCHIVES: [(&str, &[&str]); 7] = [
    ("c", &["c", "gcc", "gcc_eh"]),
    ("gcc_s", &["gcc_eh"]),
    ("dl", &["dl"]),
    ("m", &["m"]),
    ("pthread", &["pthread"]),
    ("rt", &["rt"]),
    ("util", &["util"]),
];

fn main() {
    let target = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let is_static = target("FEATURE").split(',').any(|feature| feature == "crt-static");
    if target("OS") == "linux" && target("ENV") == "gnu" && !is_static {
        // The standard library's unwinder would otherwise come from `libgcc_s.so`.
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
        // Relocating the tables of natives would copy a hundred pages at every start. The range, which holds the heap
        // and all generated code, still gets a random address.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
        println!("cargo::rustc-link-arg-bins=-T{}/{ORDER}", env!("CARGO_MANIFEST_DIR"));
        // Without the archive that runtime stays dynamic, and `goblet build --static` says what to install.
        if has_static_libc() {
            link_statically(STATIC_RUNTIME);
        }
    }
    // Cargo builds that dependency before it generates this package's code, but does not say where it puts it.
    let library =
        PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("../../../deps/libgoblet_library.so");
    println!("cargo::rustc-env=LIBRARY_RUNTIME={}", library.display());
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={ORDER}");
}

fn has_static_libc() -> bool {
    // For a file that it does not find, the driver prints the bare name.
    let cross_driver = || format!("{}-linux-gnu-gcc", env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default());
    let answer = Command::new(if env::var("TARGET") == env::var("HOST") { "cc".into() } else { cross_driver() })
        .arg("-print-file-name=libc.a")
        .output();
    answer.is_ok_and(|answer| answer.stdout.starts_with(b"/"))
}

/// Cargo can set `crt-static` only for a whole build, which would compile every crate a second time. So this one link
/// finds, ahead of each shared library, a linker script that names its archive.
fn link_statically(binary: &str) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for (library, archives) in ARCHIVES {
        let inputs: Vec<_> = archives.iter().map(|archive| format!("-l:lib{archive}.a")).collect();
        let script = folder.join(format!("lib{library}.so"));
        fs::write(script, format!("GROUP({})\n", inputs.join(" "))).expect("the output folder is writable");
    }
    println!("cargo::rustc-link-arg-bin={binary}=-static");
    println!("cargo::rustc-link-arg-bin={binary}=-L{}", folder.display());
}

//! The entry point of a runtime, which is goblet without its command line and its builder.
//!
//! The runtimes share goblet's package so that one `cargo install` gives all three. A binary links only the crates that
//! it names, so name none here but `launcher`.
#![expect(unsafe_code, reason = "defines the entry point")]

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    launcher::start(|| std::env::args_os().collect());
    eprintln!("error: this runtime holds no program\n  hint: `goblet build` makes executables from it");
    1
}

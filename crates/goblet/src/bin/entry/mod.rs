//! The entry point of a runtime, which is goblet without its command line and its builder.
#![expect(unsafe_code, reason = "defines the entry point")]

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    image::start();
    eprintln!("error: this runtime holds no program\n  hint: `goblet build` makes executables from it");
    1
}

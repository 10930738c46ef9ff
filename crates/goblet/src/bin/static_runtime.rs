//! The runtime that `goblet build --static` puts around an image: goblet without its command line, and with the C
//! library linked in.
#![no_main]
#![expect(unsafe_code, reason = "defines the entry point")]

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    image::start();
    eprintln!("error: this runtime holds no program\n  hint: `goblet build --static` makes executables from it");
    1
}

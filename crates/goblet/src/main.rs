//! Builds Java programs into native executables, and runs them.

fn main() {}

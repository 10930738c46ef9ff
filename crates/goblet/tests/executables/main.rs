//! Builds executables with the real `goblet` binary, and runs them.

mod bad_input;
mod cases;
mod file;
mod launch;
mod process;
mod project;

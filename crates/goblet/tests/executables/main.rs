//! Builds executables with the real `goblet` binary, and runs them.

mod cases;
mod file;
mod process;
mod project;

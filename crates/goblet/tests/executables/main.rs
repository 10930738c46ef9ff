//! Builds executables with the real `goblet` binary, and runs them.

mod bad_input;
mod cases;
mod closed_world;
mod crash;
mod debugger;
mod embedded_files;
mod fat_jar;
mod file;
mod folders;
mod heap_dump;
mod initialization;
mod inspect;
mod jars;
mod jdk_image;
mod jni;
mod launch;
mod limits;
mod modules;
mod native_image;
mod options;
mod process;
mod project;
mod runtime;
mod security;
mod static_runtime;
mod training;

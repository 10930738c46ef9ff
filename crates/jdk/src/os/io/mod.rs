//! `java.io`.

pub(super) mod console;
pub(super) mod file_descriptor;
pub(super) mod file_input_stream;
pub(super) mod file_output_stream;
pub(super) mod random_access_file;
pub(super) mod stream;
pub(super) mod unix_file_system;

//! What the launcher can be asked instead of running a program, or before it.

#[derive(Clone, Debug)]
pub enum Query {
    Version {
        on_stderr: bool,
    },
    /// `--validate-modules`.
    Validation,
    /// `--list-modules`.
    Modules,
    /// `--describe-module`.
    Module(String),
    /// `-XshowSettings`, as it was written.
    Settings(String),
}

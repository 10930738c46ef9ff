//! Errors that a user can act on.

use std::io;
use std::path::Path;

/// What failed, why, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{failure}\n  cause: {cause}\n  hint: {hint}")]
pub struct Error {
    pub failure: String,
    pub cause: String,
    pub hint: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(failure: impl Into<String>, cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Error { failure: failure.into(), cause: cause.into(), hint: hint.into() }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Into<String>, hint: &str) -> Self {
        Error::new(format!("cannot read `{}`", path.display()), cause, hint)
    }

    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Error::unreadable(path, "there is no such file", "check the path"),
            io::ErrorKind::IsADirectory => Error::unreadable(path, "it is a folder", "name a file"),
            io::ErrorKind::PermissionDenied => {
                Error::unreadable(path, "permission is denied", "make it readable, and the folders above it")
            }
            _ => Error::unreadable(path, error.to_string(), "check the path and the device it is on"),
        }
    }
}

//! Why a class file was refused.

/// A refused class file. The message is that of the Java error, where HotSpot has one for the same fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `java.lang.ClassFormatError`.
    #[error("{0}")]
    Format(String),
    /// `java.lang.UnsupportedClassVersionError`.
    #[error("{0}")]
    UnsupportedVersion(String),
    /// `java.lang.NoClassDefFoundError`: the file declares a module.
    #[error("{0}")]
    NotAClass(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Stands in a message for the name of the class, which the place of the fault does not know.
pub(crate) const UNKNOWN_CLASS: &str = "<Unknown>";

impl Error {
    /// The internal name of the error that Java code sees.
    pub fn java_class(&self) -> &'static str {
        match self {
            Error::Format(_) => "java/lang/ClassFormatError",
            Error::UnsupportedVersion(_) => "java/lang/UnsupportedClassVersionError",
            Error::NotAClass(_) => "java/lang/NoClassDefFoundError",
        }
    }

    /// Puts the name that the class was asked for under in the message.
    #[must_use]
    pub fn in_class(mut self, name: &[u8]) -> Error {
        let (Error::Format(message) | Error::UnsupportedVersion(message) | Error::NotAClass(message)) = &mut self;
        *message = message.replace(UNKNOWN_CLASS, &crate::mutf8::to_str(name));
        self
    }

    #[cold]
    pub(crate) fn format(fault: std::fmt::Arguments) -> Error {
        Error::Format(format!("{fault} in class file {UNKNOWN_CLASS}"))
    }

    #[cold]
    pub(crate) fn truncated() -> Error {
        Error::Format("Truncated class file".to_owned())
    }
}

/// Returns a format error unless the condition holds. The message goes on with "in class file NAME".
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::format(format_args!($($message)+)));
        }
    }};
}
pub(crate) use ensure;

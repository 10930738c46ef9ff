//! Why a class waits for run time.

use std::fmt;

use vm::{Class, Field, Link, Method};

#[derive(Clone, Debug)]
pub(super) enum Reason {
    /// The build's options say so.
    Asked,
    /// The JDK's table of process state says so.
    PerProcess,
    /// It initializes or uses a class that waits.
    Needs(Link<Class>),
    Reads(Link<Field>),
    Writes(Link<Field>),
    /// The method uses an array that the initializer did not make.
    SharesArray(Link<Method>),
    Calls(Link<Method>),
    /// The field's value depends on which class of a cycle is initialized first.
    Cycle(Link<Field>),
    /// Linking a site in the class would run a bootstrap method that is not audited.
    Bootstrap(Link<Class>),
    CustomLoader,
    /// It asks for access to a module that the build denies.
    Access,
    /// It looks for a class that is not embedded.
    Misses,
    Throws(String),
    /// The statics would keep this in the image.
    Keeps(&'static str),
    TooLong,
    TooDeep,
    TooLarge,
    /// It was initialized without a transaction, and threw. The build cannot go on.
    Broken(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asked => write!(f, "the build's options ask for that"),
            Self::PerProcess => write!(f, "its state belongs to a process"),
            Self::Needs(class) => write!(f, "it needs {class}"),
            Self::Reads(field) => write!(f, "it reads {field}, which can change"),
            Self::Writes(field) => write!(f, "it writes {field}, which others can see"),
            Self::SharesArray(method) => write!(f, "{}.{} uses an array that can change", method.holder, method.name),
            Self::Calls(method) => write!(f, "it calls {}.{}", method.holder, method.name),
            Self::Cycle(field) => write!(f, "the value of {field} depends on the order of initialization"),
            Self::Bootstrap(class) => write!(f, "it runs a bootstrap method of {class}"),
            Self::CustomLoader => write!(f, "it uses a class loader of the program"),
            Self::Access => write!(f, "it asks for access to a module, which a run may grant"),
            Self::Misses => write!(f, "it misses a class, which a run may find beside the executable"),
            Self::Throws(exception) | Self::Broken(exception) => write!(f, "it throws {exception}"),
            Self::Keeps(what) => write!(f, "it keeps {what}"),
            Self::TooLong => write!(f, "it runs too long"),
            Self::TooDeep => write!(f, "its calls nest too deeply"),
            Self::TooLarge => write!(f, "it takes too much memory"),
        }
    }
}

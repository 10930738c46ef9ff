//! Where classes come from: folders, jars, the JDK's jimage and the archive that a built executable carries.
//!
//! [`Jdk`] finds the class library, and [`JImage`] reads it.

mod error;
mod jdk;
mod jimage;
mod mapping;

pub use error::{Error, Result};
pub use jdk::Jdk;
pub use jimage::{JImage, ModuleDescriptor, Resource};

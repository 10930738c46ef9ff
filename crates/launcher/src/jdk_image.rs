//! Starts `goblet run` from an image of the JDK alone.
//!
//! Such an image reads the real JDK home and has no program. At start, the system class loader gets its class path, and
//! the library's launcher loads the main class as in a VM that has just booted.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;

use classpath::{Jdk, Result};
use jdk::{Entry, Options};

use crate::map::Mapped;
use crate::program::{no_memory, resume};
use crate::start::prepare;

/// An image of the JDK that is mapped, and not yet running.
pub struct JdkImage(Mapped);

impl JdkImage {
    /// `None` if `file` is no image, or if its file system forbids running code from it.
    pub fn map(file: &File) -> Option<Self> {
        Mapped::file(file).map(Self)
    }

    /// Like [`jdk::run`], without the boot.
    pub fn run(
        self,
        jdk: &Jdk,
        mut options: Options,
        compiler: jit::Settings,
        entry: &Entry,
        arguments: &[OsString],
    ) -> Result<Infallible> {
        options.set_entry(entry, arguments);
        let classes = jdk.open_image()?;
        let range = heap::AddressRange::reserve(options.max_heap).map_err(no_memory)?;
        let (layout, _) = self.0.move_into_range(&range, &mut options.heap, &compiler).map_err(no_memory)?;
        vm::thread::with_stack(options.stack_size, || {
            let mut env = resume(range, jdk::configure(options, classes, crate::EXTENSIONS), layout)?;
            let main = jdk::resume::set_class_path(&mut env).and_then(|()| {
                prepare(&mut env, compiler);
                jdk::load_main(&mut env, entry)
            });
            match main {
                Ok(main) => jdk::run_main(&mut env, main, arguments),
                Err(throw) => jdk::end(&mut env, Err(throw)),
            }
        })
    }
}

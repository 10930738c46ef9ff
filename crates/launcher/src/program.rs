//! The program that this runtime's file holds, ready for isolates to start from.

use classpath::{Archive, Error, JImage, Result};
use image_format::MODULES_FILE;
use target::{Processor, Target};

use crate::map::{CutShort, Mapped};
use crate::settings::Settings;

#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) image: Mapped,
    pub(crate) settings: Settings,
    pub(crate) archive: &'static Archive<'static>,
    /// The embedded files that the image has open.
    pub(crate) open_files: &'static str,
}

const GET_IT_AGAIN: &str = "download or build it again";

pub(crate) fn damaged() -> Error {
    Error::new("cannot start", "this executable is damaged", GET_IT_AGAIN)
}

pub(crate) fn no_memory(error: impl ToString) -> Error {
    Error::new("cannot start", error.to_string(), "allow the process more memory, or ask for less with `-Xmx`")
}

impl Program {
    /// Shows the program's files to the process, which can do so once.
    pub(crate) fn open(image: std::result::Result<Mapped, CutShort>) -> Result<Self> {
        let cut_short =
            |_| Error::new("cannot start", "this executable is truncated: its file is cut short", GET_IT_AGAIN);
        let mut image = image.map_err(cut_short)?;
        if !image.target().runs_here() {
            let (Processor { name, extensions, .. }, oldest) =
                (image.target().processor(), Target::HOST.processor().name);
            let cause = format!("this executable is for {name}, and this processor lacks {extensions}");
            return Err(Error::new("cannot start", cause, format!("build it again with `-march={oldest}`")));
        }
        let mut words = image.words();
        let open_files = words.next().ok_or_else(damaged)?;
        let mut settings = Settings::from_words(words).ok_or_else(damaged)?;
        settings.install();
        image.is_shared = settings.entry_points.is_some();
        let archive = jdk::sys::embedded::mount(Archive::new(image.archive()).ok_or_else(damaged)?);
        Ok(Self { image, settings, archive, open_files })
    }

    pub(crate) fn classes(&self) -> Result<JImage> {
        Ok(JImage::embedded(self.archive.file(MODULES_FILE).ok_or_else(damaged)?))
    }
}

/// Takes up an image that lies in `range`, with the calling thread as its main thread.
pub(crate) fn resume(
    range: heap::AddressRange,
    config: vm::Config,
    layout: vm::ImageLayout,
) -> Result<vm::Env<'static>> {
    let mut env = vm::resume(range, config, layout);
    let Err(throw) = jdk::resume::resume(&mut env) else { return Ok(env) };
    let cause = env.describe(env.catch(throw));
    if env.isolate().config.is_guest {
        _ = jdk::attachment::tear_down(jdk::attachment::release(env, jdk::attachment::Stay::Asked), None, |_| ());
    }
    Err(Error::new("cannot start", cause, "check the working directory, the locale and the VM options"))
}

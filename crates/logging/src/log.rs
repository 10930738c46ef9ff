//! The outputs of one VM, and the writing of a message to those that want it.

use std::fmt;
use std::io::{self, Write};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::decorators::{Decorators, Message};
use crate::file::LogFile;
use crate::setting::{OutputName, Setting};
use crate::tags::{Level, SETS, Tags};

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open the log file `{0}`: {1}")]
    File(String, io::Error),
    #[error("there is no log output #{0}")]
    Number(usize),
}

/// At first it writes warnings and errors to the standard output.
pub struct Log {
    /// For each set of tags, the finest level that an output wants.
    levels: [AtomicU8; SETS],
    started: Instant,
    /// Empty until it is first used. The standard streams come first, and are never removed.
    outputs: Mutex<Vec<Output>>,
}

struct Output {
    name: OutputName,
    file: Option<LogFile>,
    levels: [Level; SETS],
    decorators: Decorators,
    folds_lines: bool,
    has_failed: bool,
}

impl Default for Log {
    #[inline]
    fn default() -> Self {
        let levels = [const { AtomicU8::new(Level::Warning as u8) }; _];
        Self { levels, started: Instant::now(), outputs: Mutex::default() }
    }
}

impl Log {
    #[inline]
    pub fn wants(&self, tags: Tags, level: Level) -> bool {
        self.levels[tags as usize].load(Relaxed) <= level as u8
    }

    /// The finest level that any output wants.
    pub fn level(&self, tags: Tags) -> Level {
        Level::ALL[usize::from(self.levels[tags as usize].load(Relaxed)) - 1]
    }

    /// Whether the standard output has these messages, as after `-verbose:gc` or `-verbose:class`.
    pub fn is_verbose(&self, tags: Tags) -> bool {
        self.outputs()[0].levels[tags as usize] <= Level::Info
    }

    pub fn set_verbose(&self, tags: Tags, is_verbose: bool) {
        let mut outputs = self.outputs();
        outputs[0].levels[tags as usize] = if is_verbose { Level::Info } else { Level::Warning };
        self.summarize(&outputs);
    }

    #[cold]
    pub fn write(&self, tags: Tags, level: Level, text: fmt::Arguments<'_>) {
        let text = text.to_string();
        let mut outputs = self.outputs();
        let message = Message { tags, level, uptime: self.started.elapsed() };
        outputs.iter_mut().filter(|it| it.levels[tags as usize] <= level).for_each(|it| it.write(&message, &text));
    }

    /// A file that is open already keeps its rotation, and is closed once it wants no message.
    pub fn configure(&self, setting: &Setting) -> Result<(), OpenError> {
        let mut outputs = self.outputs();
        let known = outputs.iter().position(|output| output.name == setting.output);
        let chosen = match (&setting.output, known) {
            (_, Some(index)) => index..index + 1,
            (&OutputName::Numbered(index), _) if index >= outputs.len() => return Err(OpenError::Number(index)),
            (&OutputName::Numbered(index), _) => index..index + 1,
            (OutputName::File(name), None) => {
                let file =
                    LogFile::open(name, setting.rotation).map_err(|error| OpenError::File(name.clone(), error))?;
                outputs.push(Output { file: Some(file), ..Output::new(setting.output.clone(), Level::Off) });
                outputs.len() - 1..outputs.len()
            }
            _ => 0..outputs.len(),
        };
        outputs[chosen].iter_mut().for_each(|output| output.apply(setting));
        outputs.retain(|output| output.file.is_none() || output.levels != [Level::Off; _]);
        self.summarize(&outputs);
        Ok(())
    }

    /// Begins a new file for each output that rotates.
    pub fn rotate(&self) -> io::Result<()> {
        self.outputs().iter_mut().filter_map(|output| output.file.as_mut()).try_for_each(LogFile::rotate)
    }

    /// What can be chosen, and what is.
    pub fn describe(&self) -> String {
        let levels = Level::ALL.map(Level::name).join(", ");
        let sets: Vec<_> = Tags::ALL.iter().map(|tags| tags.names().replace(',', "+")).collect();
        let outputs: String =
            self.outputs().iter().zip(0..).map(|(it, number)| format!(" #{number}: {it}\n")).collect();
        format!(
            "Available log levels: {levels}\nAvailable log decorators: {}\nAvailable tag sets: {}\n\
             Log output configuration:\n{outputs}",
            Decorators::all().names().replace(',', ", "),
            sets.join(", ")
        )
    }

    fn outputs(&self) -> MutexGuard<'_, Vec<Output>> {
        let mut outputs = self.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        if outputs.is_empty() {
            *outputs =
                vec![Output::new(OutputName::Stdout, Level::Warning), Output::new(OutputName::Stderr, Level::Off)];
        }
        outputs
    }

    fn summarize(&self, outputs: &[Output]) {
        for (set, finest) in self.levels.iter().enumerate() {
            finest.store(outputs.iter().map(|output| output.levels[set]).min().unwrap_or(Level::Off) as u8, Relaxed);
        }
    }
}

impl Output {
    fn new(name: OutputName, level: Level) -> Self {
        let decorators = Decorators::default();
        Self { name, file: None, levels: [level; _], decorators, folds_lines: false, has_failed: false }
    }

    fn apply(&mut self, setting: &Setting) {
        for selection in &setting.selections {
            selection.sets.iter().for_each(|&tags| self.levels[tags as usize] = selection.level);
        }
        if let Some(decorators) = &setting.decorators {
            self.decorators = decorators.clone();
        }
        self.folds_lines = setting.folds_lines.unwrap_or(self.folds_lines);
    }

    fn write(&mut self, message: &Message, text: &str) {
        let prefix = self.decorators.prefix(message);
        let lines = match self.folds_lines {
            true => format!("{prefix}{}\n", text.replace('\\', r"\\").replace('\n', r"\n")),
            false => text.split('\n').map(|line| format!("{prefix}{line}\n")).collect(),
        };
        match (&mut self.file, &self.name) {
            (Some(file), OutputName::File(name)) => {
                if let Err(error) = file.write(lines.as_bytes())
                    && !std::mem::replace(&mut self.has_failed, true)
                {
                    _ = writeln!(io::stderr(), "warning: cannot write the log file `{name}`: {error}");
                }
            }
            (_, OutputName::Stderr) => _ = io::stderr().write_all(lines.as_bytes()),
            _ => _ = io::stdout().write_all(lines.as_bytes()),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            OutputName::File(name) => write!(f, "file={name}"),
            OutputName::Stderr => write!(f, "stderr"),
            _ => write!(f, "stdout"),
        }?;
        let count = |level: &Level| self.levels.iter().filter(|&other| other == level).count();
        let usual = Level::ALL.into_iter().max_by_key(count).unwrap_or(Level::Off);
        write!(f, " all={}", usual.name())?;
        for (tags, level) in Tags::ALL.iter().zip(self.levels).filter(|&(_, level)| level != usual) {
            write!(f, ",{}={}", tags.names().replace(',', "+"), level.name())?;
        }
        write!(f, " {} foldmultilines={}", self.decorators.names(), self.folds_lines)?;
        self.file.iter().try_for_each(|it| write!(f, ",filecount={},filesize={}", it.rotation.count, it.rotation.size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_output_gets_what_it_selects() {
        let (folder, log) = (tempfile::tempdir().unwrap(), Log::default());
        let path = |name: &str| folder.path().join(name).display().to_string();
        let configure = |text: String| log.configure(&Setting::parse(&text).unwrap());
        configure(format!("gc*=debug,gc+cpu=off:{}:tags,level", path("a"))).unwrap();
        configure(format!("gc:file={}:none:foldmultilines=true", path("b"))).unwrap();
        crate::log!(log, Debug, GcHeap, "one");
        crate::log!(log, Info, Gc, "two\nthree");
        crate::log!(log, Info, GcCpu, "{:?}", configure("disable".into()));
        assert!(log.describe().ends_with("all=off,gc=info none foldmultilines=true,filecount=5,filesize=20971520\n"));
        configure("disable".into()).unwrap();
        crate::log!(log, Error, Gc, "four");
        let read = |name| std::fs::read_to_string(path(name)).unwrap();
        assert_eq!(read("a"), "[debug][gc,heap] one\n[info ][gc     ] two\n[info ][gc     ] three\n");
        assert_eq!(read("b"), "two\\nthree\n");
        assert!(configure(format!("gc:{}", path("no/folder"))).is_err() && configure("gc:#2".into()).is_err());
    }
}

//! A log file, which is renamed to `NAME.0`, `NAME.1` and so on in turn as it fills.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::host::{self, CalendarTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rotation {
    /// How many full files are kept. With none, the file grows without end, and each run empties it.
    pub(crate) count: u32,
    /// Zero is no limit.
    pub(crate) size: u64,
}

impl Default for Rotation {
    fn default() -> Self {
        Self { count: 5, size: 20 << 20 }
    }
}

pub(crate) struct LogFile {
    path: PathBuf,
    file: File,
    pub(crate) rotation: Rotation,
    written: u64,
    /// The number that the file gets when it is full.
    next: u32,
}

impl LogFile {
    /// In `name`, `%p` stands for the process's id, `%t` for the time and `%hn` for the host.
    pub(crate) fn open(name: &str, mut rotation: Rotation) -> io::Result<Self> {
        let name = name.replace("%p", &std::process::id().to_string()).replace("%hn", &host::host_name());
        let path = PathBuf::from(name.replace("%t", &CalendarTime::local().to_seconds('_', '-')));
        let mut next = 0;
        match path.symlink_metadata() {
            // A pipe, a device and a link such as `/dev/stdout` must keep their names and their contents.
            Ok(status) if !status.is_file() => rotation.count = 0,
            Ok(_) if rotation.count == 0 => drop(File::create(&path)?),
            Ok(_) => {
                // A number that is free comes before all that are taken, and then the oldest.
                let age = |&number: &u32| rotation.archive(&path, number).metadata().and_then(|it| it.modified()).ok();
                let oldest = (0..rotation.count).min_by_key(age).unwrap_or(0);
                fs::rename(&path, rotation.archive(&path, oldest))?;
                next = (oldest + 1) % rotation.count;
            }
            Err(_) => {}
        }
        Ok(Self { file: append_to(&path)?, path, rotation, written: 0, next })
    }

    pub(crate) fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        self.file.write_all(lines)?;
        self.written += lines.len() as u64;
        if (1..=self.written).contains(&self.rotation.size) { self.rotate() } else { Ok(()) }
    }

    pub(crate) fn rotate(&mut self) -> io::Result<()> {
        if self.rotation.count == 0 {
            return Ok(());
        }
        self.written = 0;
        // Another program may have moved the file away.
        let renamed = fs::rename(&self.path, self.rotation.archive(&self.path, self.next));
        self.next = (self.next + 1) % self.rotation.count;
        self.file = append_to(&self.path)?;
        renamed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}

impl Rotation {
    fn archive(self, path: &std::path::Path, number: u32) -> PathBuf {
        let digits = (self.count - 1).to_string().len();
        path.with_added_extension(format!("{number:00$}", digits))
    }
}

fn append_to(path: &std::path::Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_files_and_those_of_earlier_runs_take_the_numbers_in_turn() {
        let folder = tempfile::tempdir().unwrap();
        let name = folder.path().join("gc.log").display().to_string();
        let read = |suffix: &str| fs::read_to_string(name.clone() + suffix).unwrap_or_else(|_| "absent".into());
        let mut file = LogFile::open(&name, Rotation { count: 2, size: 2 }).unwrap();
        b"abcdefg".iter().for_each(|&letter| file.write(&[letter]).unwrap());
        assert_eq!(["", ".0", ".1", ".2"].map(read), ["g", "ef", "cd", "absent"]);
        LogFile::open(&name, Rotation { count: 3, size: 0 }).unwrap().write(b"hij").unwrap();
        assert_eq!(["", ".0", ".1", ".2"].map(read), ["hij", "ef", "cd", "g"]);
        LogFile::open(&name, Rotation { count: 11, size: 0 }).unwrap().write(b"k").unwrap();
        LogFile::open(&name, Rotation { count: 0, size: 1 }).unwrap().write(b"lm").unwrap();
        assert_eq!(["", ".00"].map(read), ["lm", "hij"]);
    }

    #[test]
    fn a_link_stays_in_its_place() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "a").unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        LogFile::open(link.to_str().unwrap(), Rotation { count: 2, size: 1 }).unwrap().write(b"bc").unwrap();
        assert_eq!((fs::read_to_string(real).unwrap(), link.is_symlink()), ("abc".into(), true));
    }
}

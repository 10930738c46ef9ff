//! What `/proc` says of processes and of the machine.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;
use std::time::Duration;

use super::call;

/// The parts of `/proc/PID/stat` that Java asks for.
#[derive(Debug)]
pub struct Process {
    pub(crate) parent: i64,
    pub cpu_time: Duration,
    /// The part of that outside the kernel.
    pub user_time: Duration,
    /// Since 1970. With the id, it tells a process from a later one that reuses the id.
    pub(crate) start: Duration,
    pub(crate) virtual_size: u64,
}

impl Process {
    pub fn own() -> Option<Self> {
        Self::find(std::process::id().into())
    }

    pub(crate) fn find(id: i64) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The second field is the command's name, in parentheses, and may hold any byte.
        let rest = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let fields: Vec<_> = rest.split_ascii_whitespace().collect();
        let field = |number_in_manual: usize| fields.get(number_in_manual - 3)?.parse::<u64>().ok();
        Some(Self {
            parent: field(4)? as i64,
            cpu_time: ticks(field(14)? + field(15)?),
            user_time: ticks(field(14)?),
            start: boot_time() + ticks(field(22)?),
            virtual_size: field(23)?,
        })
    }

    pub(crate) fn age(&self) -> Duration {
        (boot_time() + Duration::from_nanos(super::clock::read(libc::CLOCK_BOOTTIME) as u64)).saturating_sub(self.start)
    }
}

/// How long the processors on that line of `/proc/stat` have been busy, and have been there at all.
pub fn processor_times(label: &str) -> Option<(Duration, Duration)> {
    let [user, nice, system, idle, waiting, hard, soft, stolen, ..] = numbers("/proc/stat", label)[..] else {
        return None;
    };
    let busy = user + nice + system + hard + soft;
    Some((ticks(busy), ticks(busy + idle + waiting + stolen)))
}

pub(crate) fn ticks(count: u64) -> Duration {
    Duration::from_secs(count) / call::sysconf(libc::_SC_CLK_TCK).expect("POSIX requires a tick rate") as u32
}

/// Read once: the kernel's figure moves when the clock is set, and start times must not.
fn boot_time() -> Duration {
    static BOOT_TIME: OnceLock<u64> = OnceLock::new();
    Duration::from_secs(*BOOT_TIME.get_or_init(|| numbers("/proc/stat", "btime ").first().copied().unwrap_or(0)))
}

/// The numbers on the first line of a file that starts with `label`.
pub fn numbers(file: &str, label: &str) -> Vec<u64> {
    let text = heap::with_spare_descriptor(|| fs::read_to_string(file)).unwrap_or_default();
    let line = text.lines().find_map(|line| line.strip_prefix(label)).unwrap_or_default();
    line.split_ascii_whitespace().map_while(|number| number.parse().ok()).collect()
}

pub(crate) fn process_ids() -> std::io::Result<Vec<i64>> {
    Ok(fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

/// Not counting the one that this opens.
pub(crate) fn open_descriptors() -> Option<u64> {
    Some(fs::read_dir("/proc/self/fd").ok()?.count() as u64 - 1)
}

pub(crate) fn highest_descriptor() -> Option<i32> {
    fs::read_dir("/proc/self/fd").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).max()
}

pub(crate) fn owner(id: i64) -> Option<u32> {
    Some(fs::metadata(format!("/proc/{id}")).ok()?.uid())
}

pub(crate) fn executable(id: i64) -> Option<Vec<u8>> {
    Some(fs::read_link(format!("/proc/{id}/exe")).ok()?.into_os_string().into_vec())
}

/// The program's name and its arguments, each ended by a NUL. Empty for a kernel thread or a process that has ended.
pub(crate) fn command_line(id: i64) -> Vec<u8> {
    fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default()
}

//! The processors and memory that this process may use, within its control group's limits.
#![expect(unsafe_code, reason = "system calls")]

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::with_spare_descriptor;

/// The processors that the process may run on, or fewer if a quota says so.
pub fn available_processors() -> usize {
    static QUOTA: OnceLock<Option<u64>> = OnceLock::new();
    affinity().min(limit(&QUOTA, ControlGroups::processors).map_or(usize::MAX, |count| count as usize)).max(1)
}

/// The memory in the machine, or less if a limit says so.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub bytes: u64,
    /// If not, the kernel lacked the resources to show the limit, and may show a lower one later.
    pub is_certain: bool,
}

pub fn physical_memory() -> Memory {
    static LIMIT: OnceLock<Option<u64>> = OnceLock::new();
    // SAFETY: a struct of all zeroes is valid, and the call only fills it in.
    let machine = unsafe {
        let mut machine: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut machine);
        machine
    };
    let installed = machine.totalram * u64::from(machine.mem_unit);
    let bytes = installed.min(limit(&LIMIT, ControlGroups::memory).unwrap_or(u64::MAX));
    Memory { bytes, is_certain: LIMIT.get().is_some() }
}

/// Keeps what `find` says in `known`, unless a file could not be read that may be readable later.
fn limit(known: &OnceLock<Option<u64>>, find: fn(&ControlGroups) -> Option<u64>) -> Option<u64> {
    known.get().copied().unwrap_or_else(|| {
        let groups = ControlGroups::of_process();
        let found = find(&groups);
        if groups.is_incomplete.get() { found } else { *known.get_or_init(|| found) }
    })
}

/// The processors that the process may run on, whatever its quota. This reads no file.
pub fn affinity() -> usize {
    // SAFETY: a set of all zeroes is valid, and the call is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN).max(1) as usize,
        }
    }
}

#[derive(Default)]
struct ControlGroups {
    mount: PathBuf,
    /// Lines of `id:controllers:path`. Version 2 has one, with no controllers.
    membership: String,
    /// Whether a read has failed for lack of resources.
    is_incomplete: Cell<bool>,
}

impl ControlGroups {
    fn of_process() -> Self {
        let groups = Self { mount: "/sys/fs/cgroup".into(), ..Self::default() };
        Self { membership: groups.read(Path::new("/proc/self/cgroup")).unwrap_or_default(), ..groups }
    }

    fn read(&self, file: &Path) -> Option<String> {
        let text = with_spare_descriptor(|| fs::read_to_string(file));
        if let Err(error) = &text
            && matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM))
        {
            self.is_incomplete.set(true);
        }
        text.ok()
    }

    /// `None` also for `max` and `-1`, which mean no limit.
    fn number(&self, group: &Path, file: &str) -> Option<u64> {
        self.read(&group.join(file))?.trim().parse().ok()
    }

    /// The least limit that `read` finds in the process's group or above it. In a container only the top may exist.
    fn least(&self, controller: &str, read: impl Fn(&Path) -> Option<u64>) -> Option<u64> {
        let group = self.membership.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(group)
        })?;
        let top = self.mount.join(controller);
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(|group| read(&top.join(group))).min()
    }

    fn memory(&self) -> Option<u64> {
        self.least("memory", |group| self.number(group, "memory.limit_in_bytes"))
            .or_else(|| self.least("", |group| self.number(group, "memory.max")))
    }

    fn processors(&self) -> Option<u64> {
        let share = |quota: u64, period: u64| Some(quota.div_ceil(period.max(1)));
        let version_1 =
            |group: &Path| share(self.number(group, "cpu.cfs_quota_us")?, self.number(group, "cpu.cfs_period_us")?);
        let version_2 = |group: &Path| {
            let text = self.read(&group.join("cpu.max"))?;
            let (quota, period) = text.trim().split_once(' ')?;
            share(quota.parse().ok()?, period.parse().ok()?)
        };
        self.least("cpu", version_1).or_else(|| self.least("", version_2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = mount.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let groups = ControlGroups { mount: mount.path().into(), membership: membership.into(), ..Default::default() };
        (groups.memory(), groups.processors())
    }

    #[test]
    fn the_tightest_enclosing_group_decides() {
        let files = [
            ("a/memory.max", "1000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/cpu.max", "max 100000\n"),
            ("a/b/cpu.max", "150000 100000\n"),
        ];
        assert_eq!(limits("0::/a/b\n", &files), (Some(1000), Some(2)));
        assert_eq!(limits("0::/\n", &files), (None, None));
    }

    #[test]
    fn a_version_1_container_sees_its_group_at_the_top() {
        let files = [
            ("memory/memory.limit_in_bytes", "4096\n"),
            ("cpu/cpu.cfs_quota_us", "300000\n"),
            ("cpu/cpu.cfs_period_us", "100000\n"),
        ];
        assert_eq!(limits("5:cpu,cpuacct:/docker/x\n4:memory:/docker/x\n0::/\n", &files), (Some(4096), Some(3)));
    }
}

//! The processors and memory that this process may use, within its control group's limits.
#![expect(unsafe_code, reason = "system calls")]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The processors that the process may run on, or fewer if a quota says so.
pub fn available_processors() -> usize {
    static QUOTA: OnceLock<Option<usize>> = OnceLock::new();
    let quota = *QUOTA.get_or_init(|| ControlGroups::of_process().processors());
    affinity().min(quota.unwrap_or(usize::MAX)).max(1)
}

/// The bytes of memory in the machine, or fewer if a limit says so.
pub fn physical_memory() -> u64 {
    static BYTES: OnceLock<u64> = OnceLock::new();
    *BYTES.get_or_init(|| {
        let installed = configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE);
        installed.min(ControlGroups::of_process().memory().unwrap_or(u64::MAX))
    })
}

fn configured(name: i32) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) }.max(1) as u64
}

/// The processors that the process may run on, whatever its quota. This reads no file.
pub fn affinity() -> usize {
    // SAFETY: a set of all zeroes is valid, and the call is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            _ => configured(libc::_SC_NPROCESSORS_ONLN) as usize,
        }
    }
}

struct ControlGroups {
    mount: PathBuf,
    /// Lines of `id:controllers:path`. Version 2 has one, with no controllers.
    membership: String,
}

impl ControlGroups {
    fn of_process() -> Self {
        Self { mount: "/sys/fs/cgroup".into(), membership: fs::read_to_string("/proc/self/cgroup").unwrap_or_default() }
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
        self.least("memory", |group| number(&group.join("memory.limit_in_bytes")))
            .or_else(|| self.least("", |group| number(&group.join("memory.max"))))
    }

    fn processors(&self) -> Option<usize> {
        let share = |quota: u64, period: u64| Some(quota.div_ceil(period.max(1)));
        let version_1 =
            |group: &Path| share(number(&group.join("cpu.cfs_quota_us"))?, number(&group.join("cpu.cfs_period_us"))?);
        let version_2 = |group: &Path| {
            let text = fs::read_to_string(group.join("cpu.max")).ok()?;
            let (quota, period) = text.trim().split_once(' ')?;
            share(quota.parse().ok()?, period.parse().ok()?)
        };
        self.least("cpu", version_1).or_else(|| self.least("", version_2)).map(|count| count as usize)
    }
}

/// `None` also for `max` and `-1`, which mean no limit.
fn number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<usize>) {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = mount.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let groups = ControlGroups { mount: mount.path().into(), membership: membership.into() };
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

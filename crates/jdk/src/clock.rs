//! The clocks behind `System.nanoTime` and `System.currentTimeMillis`.
#![expect(unsafe_code, reason = "a system call")]

pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;

fn read(clock: libc::clockid_t) -> i128 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable.
    unsafe { libc::clock_gettime(clock, &mut now) };
    i128::from(now.tv_sec) * i128::from(NANOS_PER_SECOND) + i128::from(now.tv_nsec)
}

/// Since 1970.
pub(crate) fn wall_nanos() -> i128 {
    read(libc::CLOCK_REALTIME)
}

pub(crate) fn monotonic_nanos() -> i64 {
    read(libc::CLOCK_MONOTONIC) as i64
}

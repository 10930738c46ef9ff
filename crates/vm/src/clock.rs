//! The clocks behind `System.nanoTime` and `System.currentTimeMillis`. Interpreted and compiled code share them.
#![expect(unsafe_code, reason = "a system call")]

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

fn now(clock: libc::clockid_t) -> libc::timespec {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now
}

/// In nanoseconds.
pub fn read(clock: libc::clockid_t) -> i128 {
    let now = now(clock);
    i128::from(now.tv_sec) * i128::from(NANOS_PER_SECOND) + i128::from(now.tv_nsec)
}

pub extern "C" fn wall_millis() -> i64 {
    let now = now(libc::CLOCK_REALTIME);
    now.tv_sec * 1000 + now.tv_nsec / 1_000_000
}

pub extern "C" fn monotonic_nanos() -> i64 {
    read(libc::CLOCK_MONOTONIC) as i64
}

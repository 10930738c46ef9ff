//! The time of day, and the processor time of threads.
#![expect(unsafe_code, reason = "a system call")]

pub(crate) use vm::clock::{NANOS_PER_SECOND, monotonic_nanos, read, wall_millis};

/// Since 1970.
pub(crate) fn wall_nanos() -> i128 {
    read(libc::CLOCK_REALTIME)
}

/// The processor time of a thread that cannot end meanwhile. Zero if it has yet to run.
pub(crate) fn thread_nanos(thread: libc::pthread_t, with_system: bool) -> i64 {
    let mut clock = 0;
    // SAFETY: the thread is alive, and `clock` is writable.
    if thread == 0 || unsafe { libc::pthread_getcpuclockid(thread, &mut clock) } != 0 {
        return 0;
    }
    // On Linux the two lowest bits of the id choose what is counted, and 1 is user time.
    read(if with_system { clock } else { clock & !3 | 1 }) as i64
}

/// The processor time of the thread that the kernel knows by this number. `None` unless it is one of this process's.
pub fn task_nanos(id: u32, with_system: bool) -> Option<i64> {
    // As the C library makes it: the number's complement, a bit that says "one thread", and what is counted.
    let clock = (!id << 3 | 4 | if with_system { 2 } else { 1 }) as libc::clockid_t;
    Some(read(clock) as i64).filter(|&nanos| id != 0 && (nanos != 0 || !with_system))
}

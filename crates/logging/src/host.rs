//! What lines say of the clock, the process and the machine.
#![expect(unsafe_code, reason = "calls the C library")]

use std::fmt;
use std::time::{Duration, SystemTime};

/// An instant in a time zone. It displays as ISO 8601, with milliseconds.
pub struct CalendarTime {
    fields: libc::tm,
    millis: u32,
}

impl CalendarTime {
    pub fn local() -> Self {
        Self::now(libc::localtime_r)
    }

    pub(crate) fn universal() -> Self {
        Self::now(libc::gmtime_r)
    }

    fn now(convert: unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm) -> Self {
        let now = since_1970();
        // SAFETY: zeros are a valid `tm`, and both pointers outlive the call.
        let fields = unsafe {
            let mut fields = std::mem::zeroed();
            convert(&(now.as_secs() as libc::time_t), &mut fields);
            fields
        };
        Self { fields, millis: now.subsec_millis() }
    }

    /// The date, then `between`, then the hours, minutes and seconds with `separator`.
    pub fn to_seconds(&self, between: char, separator: char) -> String {
        let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, .. } = self.fields;
        let (year, month) = (tm_year + 1900, tm_mon + 1);
        format!("{year}-{month:02}-{tm_mday:02}{between}{tm_hour:02}{separator}{tm_min:02}{separator}{tm_sec:02}")
    }
}

impl fmt::Display for CalendarTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, minutes) = (if self.fields.tm_gmtoff < 0 { '-' } else { '+' }, self.fields.tm_gmtoff.abs() / 60);
        write!(f, "{}.{:03}{sign}{:02}{:02}", self.to_seconds('T', ':'), self.millis, minutes / 60, minutes % 60)
    }
}

/// What all threads of the process have used.
#[derive(Clone, Copy)]
pub struct ProcessorTime {
    pub user: Duration,
    pub system: Duration,
}

impl ProcessorTime {
    pub fn now() -> Self {
        // SAFETY: zeros are a valid `rusage`, which the call only writes.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        Self { user: duration(usage.ru_utime), system: duration(usage.ru_stime) }
    }
}

pub(crate) fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The clock of `System.nanoTime`.
pub(crate) fn monotonic() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

pub(crate) fn thread_id() -> i64 {
    // SAFETY: takes no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) }
}

pub(crate) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the pointer and the size are those of one array.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

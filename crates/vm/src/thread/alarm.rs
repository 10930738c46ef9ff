//! Makes a thread poll once it has run for a while, without another thread to watch it.
#![expect(unsafe_code, reason = "sets a timer and handles its signal")]

use std::cell::Cell;
use std::time::Duration;

use super::Thread;
use crate::Env;

thread_local! {
    /// The thread that this OS thread has set an alarm for, and its timer.
    static ALARM: Cell<Option<(&'static Thread, libc::timer_t)>> = const { Cell::new(None) };
}

extern "C" fn ring(_: i32) {
    ALARM.get().inspect(|(thread, _)| thread.request_poll());
}

/// Deletes the calling OS thread's alarm, if it is for `thread`.
pub(super) fn cancel_for(thread: &Thread) {
    if ALARM.get().is_some_and(|(own, _)| std::ptr::eq(own, thread)) {
        cancel();
    }
}

fn cancel() {
    // SAFETY: `poll_after` made the timer, and nothing else deletes it.
    ALARM.take().inspect(|&(_, timer)| _ = unsafe { libc::timer_delete(timer) });
}

/// Requests a poll of the current thread after it has used `time` on a processor, so the signal interrupts no wait.
/// It replaces the thread's last alarm. Returns whether the alarm is set.
pub fn poll_after(env: &Env, time: Duration) -> bool {
    cancel();
    // The JDK takes the two highest real-time signals.
    let signal = libc::SIGRTMAX() - 3;
    // SAFETY: zeros are valid in these structures, the calls only read them, and the handler stores to an atomic.
    unsafe {
        let (mut action, mut event, mut delay): (libc::sigaction, libc::sigevent, libc::itimerspec) =
            std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (ring as extern "C" fn(i32) as usize, libc::SA_RESTART);
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
        event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as i32;
        (delay.it_value.tv_sec, delay.it_value.tv_nsec) = (time.as_secs() as i64, time.subsec_nanos().into());
        let mut timer = std::ptr::null_mut();
        let has_timer = libc::sigaction(signal, &action, std::ptr::null_mut()) == 0
            && libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) == 0;
        ALARM.set(has_timer.then_some((env.thread(), timer)));
        has_timer && libc::timer_settime(timer, 0, &delay, std::ptr::null_mut()) == 0
    }
}

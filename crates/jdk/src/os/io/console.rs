//! `java.io.Console` and its implementation.

use vm::{Env, Natives, Result, natives};

use crate::os::errors::io_call;
use crate::sys::{Fd, call};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/Console",
    [
        // Up to JDK 25.0.2, which asks about standard input and output together.
        ("istty", "()Z", |env: &mut Env| tty_status(env) & 0b11 == 0b11),
        ("ttyStatus", "()I", tty_status),
    ]
);
pub(in crate::os) const IMPLEMENTATION: Natives = natives!("jdk/internal/io/JdkConsoleImpl", [("echo", "(Z)Z", echo)]);

/// A bit for each standard stream that is a terminal.
fn tty_status(_: &mut Env) -> i32 {
    (0..3).filter(|&number| call::isatty(Fd(number)) == Ok(1)).map(|number| 1 << number).sum()
}

/// Returns whether the terminal echoed before.
fn echo(env: &mut Env, on: bool) -> Result<bool> {
    io_call(env, || {
        let old = call::output(|settings| call::tcgetattr(Fd(0), settings))?;
        let c_lflag = if on { old.c_lflag | libc::ECHO } else { old.c_lflag & !libc::ECHO };
        call::tcsetattr(Fd(0), libc::TCSANOW, &libc::termios { c_lflag, ..old })?;
        Ok(old.c_lflag & libc::ECHO != 0)
    })
}

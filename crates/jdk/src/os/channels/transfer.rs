//! The four natives that every dispatcher has. They differ in the exceptions that they throw.

/// A table of `read0`, `readv0`, `write0` and `writev0`, given the functions that throw for them.
macro_rules! transfers {
    ($class:expr, $on_read:expr, $on_write:expr) => {{
        use vm::Env;

        use crate::os::convert::Descriptor;
        use crate::os::errors::{channel_call, count_or_end};
        use crate::sys::signal::without_broken_pipe;
        use crate::sys::{Pointer, call};

        vm::natives!(
            $class,
            [
                (
                    "read0",
                    "(Ljava/io/FileDescriptor;JI)I",
                    |env: &mut Env, Descriptor(fd), mut to: Pointer, size: i32| {
                        channel_call(env, $on_read, || fd.read(to.slice_mut(size as usize), None).map(count_or_end))
                    }
                ),
                (
                    "readv0",
                    "(Ljava/io/FileDescriptor;JI)J",
                    |env: &mut Env, Descriptor(fd), to: Pointer, count: i32| {
                        channel_call(env, $on_read, || fd.scatter(to, count).map(count_or_end)).map(i64::from)
                    }
                ),
                (
                    "write0",
                    "(Ljava/io/FileDescriptor;JI)I",
                    |env: &mut Env, Descriptor(fd), from: Pointer, size: i32| {
                        channel_call(env, $on_write, || Ok(call::write(fd, from.slice(size as usize), None)? as i32))
                    }
                ),
                (
                    "writev0",
                    "(Ljava/io/FileDescriptor;JI)J",
                    |env: &mut Env, Descriptor(fd), from: Pointer, count: i32| {
                        channel_call(env, $on_write, || {
                            Ok(without_broken_pipe(|| call::writev(fd, from, count))? as i64)
                        })
                    }
                ),
            ]
        )
    }};
}

pub(super) use transfers;

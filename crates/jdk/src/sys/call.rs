//! The C library's functions that need no more care than Rust's types give them, as one table.

#![expect(unsafe_code, reason = "calls the C library")]

use std::ffi::{CStr, c_char, c_void};
use std::mem;

use libc::{epoll_event, flock, pollfd, rlimit, siginfo_t, statvfs as Statvfs, termios, timespec, utsname};

use super::signal::without_broken_pipe;
use super::{Errno, Fd, Pointer, SysResult, holdings};

/// A Rust value that stands for the C argument `C`.
trait Argument<C> {
    fn lower(self) -> C;
}

macro_rules! arguments {
    ($([$($generic:tt)*] $rust:ty => $c:ty, |$value:ident| $lowered:expr;)*) => {$(
        impl<$($generic)*> Argument<$c> for $rust {
            fn lower(self) -> $c {
                let $value = self;
                $lowered
            }
        }
    )*};
}

arguments! {
    [] i32 => i32, |number| number;
    [] u32 => u32, |number| number;
    [] i64 => i64, |number| number;
    [] u64 => u64, |number| number;
    [] usize => usize, |number| number;
    [] Fd => i32, |fd| fd.0;
    [] &CStr => *const c_char, |string| string.as_ptr();
    [T] &T => *const T, |value| value;
    [T] &mut T => *mut T, |value| value;
    [T] &[T; 2] => *const T, |pair| pair.as_ptr();
    [T] &mut [T; 2] => *mut T, |pair| pair.as_mut_ptr();
    [T] Option<&mut T> => *mut T, |value| value.map_or(std::ptr::null_mut(), std::ptr::from_mut);
    [T] Pointer => *const T, |pointer| pointer.raw();
    [T] Pointer => *mut T, |pointer| pointer.raw();
}

/// Turns C's result of -1 into the `errno` that goes with it.
pub(crate) fn checked<T: PartialEq + From<i8>>(result: T) -> SysResult<T> {
    if result == T::from(-1) { Err(Errno::last()) } else { Ok(result) }
}

macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub(crate) fn $name($($argument: $type),*) -> SysResult<$result> {
            // SAFETY: the table lists only functions that use their arguments as these types allow, keep none of them,
            // and change no memory that Rust owns otherwise. Sizes that go with a `Pointer` are the class library's.
            checked(unsafe { libc::$name($($argument.lower()),*) })
        }
    )*};
}

calls! {
    fn access(path: &CStr, mode: i32) -> i32;
    fn chdir(path: &CStr) -> i32;
    fn close(fd: Fd) -> i32;
    fn dup2(from: Fd, to: Fd) -> i32;
    fn epoll_create1(flags: i32) -> i32;
    fn epoll_ctl(epoll: Fd, operation: i32, fd: Fd, event: &mut epoll_event) -> i32;
    fn epoll_wait(epoll: Fd, events: Pointer, count: i32, millis: i32) -> i32;
    fn eventfd(initial: u32, flags: i32) -> i32;
    fn fchmod(fd: Fd, mode: u32) -> i32;
    fn fchmodat(directory: Fd, path: &CStr, mode: u32, flags: i32) -> i32;
    fn fchown(fd: Fd, user: u32, group: u32) -> i32;
    fn fchownat(directory: Fd, path: &CStr, user: u32, group: u32, flags: i32) -> i32;
    fn fdatasync(fd: Fd) -> i32;
    fn fgetxattr(fd: Fd, name: &CStr, value: Pointer, size: usize) -> isize;
    fn flistxattr(fd: Fd, names: Pointer, size: usize) -> isize;
    fn fremovexattr(fd: Fd, name: &CStr) -> i32;
    fn fsetxattr(fd: Fd, name: &CStr, value: Pointer, size: usize, flags: i32) -> i32;
    fn fstatat64(directory: Fd, path: &CStr, result: &mut libc::stat64, flags: i32) -> i32;
    fn fstatvfs(fd: Fd, result: &mut Statvfs) -> i32;
    fn fsync(fd: Fd) -> i32;
    fn ftruncate(fd: Fd, size: i64) -> i32;
    fn futimens(fd: Fd, times: &[timespec; 2]) -> i32;
    fn getrlimit(resource: u32, result: &mut rlimit) -> i32;
    fn inotify_add_watch(inotify: Fd, path: &CStr, events: u32) -> i32;
    fn inotify_init1(flags: i32) -> i32;
    fn inotify_rm_watch(inotify: Fd, watch: i32) -> i32;
    fn isatty(fd: Fd) -> i32;
    fn kill(process: i32, signal: i32) -> i32;
    fn link(existing: &CStr, new: &CStr) -> i32;
    fn listen(socket: Fd, backlog: i32) -> i32;
    fn lseek(fd: Fd, offset: i64, whence: i32) -> i64;
    fn madvise(start: Pointer, size: usize, advice: i32) -> i32;
    fn mkdir(path: &CStr, mode: u32) -> i32;
    fn mknod(path: &CStr, mode: u32, device: u64) -> i32;
    fn msync(start: Pointer, size: usize, flags: i32) -> i32;
    fn pathconf(path: &CStr, name: i32) -> i64;
    fn pipe2(ends: &mut [i32; 2], flags: i32) -> i32;
    fn posix_fadvise(fd: Fd, offset: i64, size: i64, advice: i32) -> i32;
    fn readv(fd: Fd, buffers: Pointer, count: i32) -> isize;
    fn renameat(from_directory: Fd, from: &CStr, to_directory: Fd, to: &CStr) -> i32;
    fn sendfile(to: Fd, from: Fd, from_at: Option<&mut i64>, size: usize) -> isize;
    fn setrlimit(resource: u32, limit: &rlimit) -> i32;
    fn shutdown(socket: Fd, how: i32) -> i32;
    fn socket(family: i32, kind: i32, protocol: i32) -> i32;
    fn socketpair(family: i32, kind: i32, protocol: i32, ends: &mut [i32; 2]) -> i32;
    fn statvfs(path: &CStr, result: &mut Statvfs) -> i32;
    fn symlink(target: &CStr, link: &CStr) -> i32;
    fn sysconf(name: i32) -> i64;
    fn sysinfo(result: &mut libc::sysinfo) -> i32;
    fn tcgetattr(terminal: Fd, result: &mut termios) -> i32;
    fn tcsetattr(terminal: Fd, when: i32, settings: &termios) -> i32;
    fn uname(result: &mut utsname) -> i32;
    fn unlinkat(directory: Fd, path: &CStr, flags: i32) -> i32;
    fn utimensat(directory: Fd, path: &CStr, times: &[timespec; 2], flags: i32) -> i32;
    fn waitid(kind: u32, id: u32, result: &mut siginfo_t, options: i32) -> i32;
    fn writev(fd: Fd, buffers: Pointer, count: i32) -> isize;
}

/// The same for system calls that glibc 2.17, the oldest that a runtime supports, has no function for.
macro_rules! system_calls {
    ($(fn $name:ident($($argument:ident: $type:ty as $c:ty),*) -> $result:ty = $number:ident;)*) => {$(
        pub(crate) fn $name($($argument: $type),*) -> SysResult<$result> {
            // SAFETY: as in `calls`.
            let result = unsafe { libc::syscall(libc::$number, $(Argument::<$c>::lower($argument)),*) };
            checked(result).map(|result| result as $result)
        }
    )*};
}

system_calls! {
    fn copy_file_range(
        from: Fd as i32, from_at: Option<&mut i64> as *mut i64, to: Fd as i32, to_at: Option<&mut i64> as *mut i64,
        size: usize as usize, flags: u32 as u32
    ) -> isize = SYS_copy_file_range;
    fn gettid() -> i32 = SYS_gettid;
    fn memfd_create(name: &CStr as *const c_char, flags: u32 as u32) -> i32 = SYS_memfd_create;
    fn statx(
        directory: Fd as i32, path: &CStr as *const c_char, flags: i32 as i32, wanted: u32 as u32,
        result: &mut libc::statx as *mut libc::statx
    ) -> i32 = SYS_statx;
}

/// A C type of which every bit pattern is a value.
///
/// # Safety
///
/// The type holds only integers and raw pointers.
pub(crate) unsafe trait Plain: Copy {
    fn zeroed() -> Self {
        // SAFETY: the trait's contract.
        unsafe { mem::zeroed() }
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: a C struct of integers and pointers.
        unsafe impl Plain for $type {}
    )*};
}

plain!(i32, flock, rlimit, siginfo_t, Statvfs, termios, utsname);
plain!(
    libc::stat64,
    libc::statx,
    libc::sysinfo,
    libc::tm,
    libc::passwd,
    libc::group,
    libc::addrinfo,
    libc::sigaction,
    libc::sigset_t
);
plain!(libc::sockaddr_storage, libc::sockaddr_in, libc::sockaddr_in6, libc::sockaddr_un, libc::ifreq, libc::in_addr);
plain!(libc::linger, libc::ucred, libc::ip_mreqn, libc::ip_mreq_source, libc::ipv6_mreq, libc::group_source_req);

/// The struct that `call` fills in.
pub(crate) fn output<T: Plain, R>(call: impl FnOnce(&mut T) -> SysResult<R>) -> SysResult<T> {
    let mut result = T::zeroed();
    call(&mut result).map(|_| result)
}

/// The bytes of a fixed-size C string, up to its terminator.
pub(crate) fn text(field: &[c_char]) -> Vec<u8> {
    field.iter().map(|byte| byte.to_ne_bytes()[0]).take_while(|&byte| byte != 0).collect()
}

pub(crate) fn openat(directory: Fd, path: &CStr, flags: i32, mode: u32) -> SysResult<Fd> {
    // SAFETY: `path` is a C string.
    checked(unsafe { libc::openat(directory.0, path.as_ptr(), flags | libc::O_CLOEXEC, mode) }).map(Fd::held)
}

/// The `fcntl` commands whose argument is an integer.
#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum Control {
    GetFlags = libc::F_GETFL,
    SetFlags = libc::F_SETFL,
    DuplicateAbove = libc::F_DUPFD_CLOEXEC,
}

pub(crate) fn fcntl(fd: Fd, command: Control, argument: i32) -> SysResult<i32> {
    // SAFETY: these commands touch no memory.
    checked(unsafe { libc::fcntl(fd.0, command as i32, argument) })
}

pub(crate) fn set_lock(fd: Fd, lock: &flock, wait: bool) -> SysResult<i32> {
    // SAFETY: both commands read one `flock`.
    checked(unsafe { libc::fcntl(fd.0, if wait { libc::F_SETLKW } else { libc::F_SETLK }, lock) })
}

/// How many bytes a pipe, socket or terminal has ready.
pub(crate) fn bytes_ready(fd: Fd) -> SysResult<i32> {
    // SAFETY: `FIONREAD` writes one `int`.
    output(|count: &mut i32| checked(unsafe { libc::ioctl(fd.0, libc::FIONREAD, count) }))
}

/// Reads at `offset`, or else at the descriptor's position.
pub(crate) fn read(fd: Fd, buffer: &mut [u8], offset: Option<i64>) -> SysResult<usize> {
    let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: the pointer and the size are those of one slice.
    let count =
        unsafe { offset.map_or_else(|| libc::read(fd.0, start, size), |at| libc::pread(fd.0, start, size, at)) };
    checked(count).map(|count| count as usize)
}

/// Writes at `offset`, or else at the descriptor's position.
pub(crate) fn write(fd: Fd, bytes: &[u8], offset: Option<i64>) -> SysResult<usize> {
    let (start, size) = (bytes.as_ptr().cast(), bytes.len());
    // SAFETY: the pointer and the size are those of one slice.
    let write =
        || unsafe { offset.map_or_else(|| libc::write(fd.0, start, size), |at| libc::pwrite(fd.0, start, size, at)) };
    without_broken_pipe(|| checked(write())).map(|count| count as usize)
}

pub(crate) fn poll(fds: &mut [pollfd], millis: i32) -> SysResult<i32> {
    // SAFETY: the pointer and the count are those of one slice.
    checked(unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as libc::nfds_t, millis) })
}

/// Maps part of a file at an address of the kernel's choice.
pub(crate) fn mmap(fd: Fd, offset: i64, size: usize, protection: i32, flags: i32) -> SysResult<*mut c_void> {
    vm::watch_mapped_files();
    // SAFETY: without `MAP_FIXED` no existing memory is affected.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, protection, flags & !libc::MAP_FIXED, fd.0, offset) };
    if start == libc::MAP_FAILED {
        return Err(Errno::last());
    }
    // SAFETY: it is given this mapping.
    holdings::hold(start.addr(), size, |start, size| unsafe { _ = libc::munmap(start as _, size) });
    Ok(start)
}

pub(crate) fn munmap(start: Pointer, size: usize) -> SysResult<i32> {
    holdings::forget(start.raw::<u8>().addr());
    // SAFETY: the class library forgets the mapping.
    checked(unsafe { libc::munmap(start.raw(), size) })
}

/// Whether all the pages of a mapping are in memory.
pub(crate) fn is_resident(start: Pointer, size: usize) -> SysResult<bool> {
    let mut pages = vec![0; size.div_ceil(target::host::page_size())];
    // SAFETY: `pages` has a byte for each page of the range.
    checked(unsafe { libc::mincore(start.raw(), size, pages.as_mut_ptr()) })?;
    Ok(pages.iter().all(|page| page & 1 != 0))
}

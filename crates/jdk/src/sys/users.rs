//! Users and groups.

#![expect(unsafe_code, reason = "calls the C library's name service")]

use std::ffi::{CStr, c_char};
use std::{ptr, str};

use super::call::Plain;
use super::{Errno, SysResult, static_libc};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct User {
    pub(crate) id: u32,
    pub(crate) group: u32,
    pub(crate) name: Vec<u8>,
    pub(crate) home: Vec<u8>,
}

pub(crate) struct Group {
    pub(crate) id: u32,
    pub(crate) name: Vec<u8>,
}

impl User {
    pub(crate) fn current_id() -> u32 {
        // SAFETY: takes no arguments.
        unsafe { libc::getuid() }
    }

    /// The user who runs this process. Every start asks, and the name service reads its configuration and may load
    /// libraries before it looks in `/etc/passwd`, so this looks there first.
    pub(crate) fn current() -> Option<Self> {
        let id = Self::current_id();
        let local = std::fs::read("/etc/passwd").ok().and_then(|passwd| Self::from_passwd(&passwd, id));
        local.or_else(|| Self::by_id(id).ok()?)
    }

    fn from_passwd(passwd: &[u8], id: u32) -> Option<Self> {
        let number = |field| str::from_utf8(field).ok()?.parse::<u32>().ok();
        // `+` and `-` start lines that refer to NIS.
        let mut lines = passwd.split(|&byte| byte == b'\n').filter(|line| !matches!(line, [b'#' | b'+' | b'-', ..]));
        lines.find_map(|line| {
            let mut fields = line.split(|&byte| byte == b':');
            let name = fields.next()?;
            number(fields.nth(1)?).filter(|&found| found == id)?;
            Some(Self { id, group: number(fields.next()?)?, name: name.to_vec(), home: fields.nth(1)?.to_vec() })
        })
    }

    pub(crate) fn by_id(id: u32) -> SysResult<Option<Self>> {
        look_up(libc::getpwuid_r, id, Self::from_record)
    }

    pub(crate) fn by_name(name: &CStr) -> SysResult<Option<Self>> {
        look_up(libc::getpwnam_r, name.as_ptr(), Self::from_record)
    }

    fn from_record(record: &libc::passwd) -> Self {
        Self { id: record.pw_uid, group: record.pw_gid, name: field(record.pw_name), home: field(record.pw_dir) }
    }
}

impl Group {
    pub(crate) fn by_id(id: u32) -> SysResult<Option<Self>> {
        look_up(libc::getgrgid_r, id, Self::from_record)
    }

    pub(crate) fn by_name(name: &CStr) -> SysResult<Option<Self>> {
        look_up(libc::getgrnam_r, name.as_ptr(), Self::from_record)
    }

    fn from_record(record: &libc::group) -> Self {
        Self { id: record.gr_gid, name: field(record.gr_name) }
    }

    /// The supplementary groups of this process.
    pub(crate) fn current_ids() -> Vec<u32> {
        // SAFETY: a size of 0 asks for the count and writes nothing.
        let mut ids = vec![0; unsafe { libc::getgroups(0, ptr::null_mut()) }.max(0) as usize];
        // SAFETY: the pointer and the count are those of one vector.
        let count = unsafe { libc::getgroups(ids.len() as i32, ids.as_mut_ptr()) };
        ids.truncate(count.max(0) as usize);
        ids
    }
}

fn field(string: *const c_char) -> Vec<u8> {
    // SAFETY: `look_up` keeps the record's strings alive while it is converted.
    if string.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(string) }.to_bytes().to_vec() }
}

type Query<Key, Record> = unsafe extern "C" fn(Key, *mut Record, *mut c_char, usize, *mut *mut Record) -> i32;

fn look_up<Key: Copy, Record: Plain, T>(
    query: Query<Key, Record>,
    key: Key,
    convert: fn(&Record) -> T,
) -> SysResult<Option<T>> {
    static_libc::confine_name_service();
    let mut strings = vec![0; 1024];
    loop {
        let (mut record, mut found) = (Record::zeroed(), ptr::null_mut());
        // SAFETY: the key is an id or a C string, and the query writes within the record and the buffer.
        match unsafe { query(key, &mut record, strings.as_mut_ptr(), strings.len(), &mut found) } {
            libc::EINTR => {}
            libc::ERANGE => strings.resize(strings.len() * 2, 0),
            // Name services differ in how they say that there is no such entry.
            0 | libc::ENOENT | libc::ESRCH | libc::EBADF | libc::EPERM => {
                return Ok((!found.is_null()).then(|| convert(&record)));
            }
            errno => return Err(Errno(errno)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_agrees_with_the_name_service() {
        assert_eq!(User::current(), User::by_id(User::current_id()).unwrap());
    }

    #[test]
    fn passwd_lines_that_name_no_local_user_are_passed_over() {
        let passwd = b"#old:x:7:1::/old:\n+nis:x:7:1::/nis:\nbroken\nann:x:7:8:Ann:/home/ann:/bin/sh\n";
        let ann = User { id: 7, group: 8, name: b"ann".to_vec(), home: b"/home/ann".to_vec() };
        assert_eq!(User::from_passwd(passwd, 7), Some(ann));
        assert_eq!(User::from_passwd(passwd, 8), None);
    }
}

//! The table of mounted file systems.

use std::ffi::CStr;

use super::{SysResult, path};

/// The device, the mount point, the type and the options.
pub(crate) type Mount = [Vec<u8>; 4];

/// Reads a file in the format of `/proc/mounts`.
pub(crate) fn read(table: &CStr) -> SysResult<Vec<Mount>> {
    Ok(std::fs::read(path::as_path(table))?.split(|&byte| byte == b'\n').filter_map(parse).collect())
}

fn parse(line: &[u8]) -> Option<Mount> {
    let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty()).map(unescape);
    Some([fields.next().filter(|device| device[0] != b'#')?, fields.next()?, fields.next()?, fields.next()?])
}

/// White space and backslashes are written as three octal digits.
fn unescape(mut field: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
        field = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_unescaped() {
        let mount = parse(br"/dev/sdb1 /media/my\040disk ext4 rw,relatime 0 0").unwrap();
        assert_eq!(mount, ["/dev/sdb1", "/media/my disk", "ext4", "rw,relatime"].map(Vec::from));
        assert_eq!(parse(b"# a b c d"), None);
    }
}

//! `java.io.FileOutputStream`.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::stream::{self, Stream};

pub(in crate::os) const NATIVES: Natives = natives!(
    "java/io/FileOutputStream",
    [
        ("initIDs", "()V", nothing),
        ("open0", "(Ljava/lang/String;Z)V", open),
        ("write", "(IZ)V", stream::write_byte),
        ("writeBytes", "([BIIZ)V", stream::write_bytes),
    ]
);

fn open(env: &mut Env, stream: Stream, name: Handle, append: bool) -> Result<()> {
    stream.open(env, name, libc::O_WRONLY | libc::O_CREAT | if append { libc::O_APPEND } else { libc::O_TRUNC })
}

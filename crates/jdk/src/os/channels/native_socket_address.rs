//! `sun.nio.ch.NativeSocketAddress`, which builds socket addresses in Java.

use std::mem::offset_of;

use libc::{sockaddr, sockaddr_in, sockaddr_in6};
use vm::{Env, Natives, natives};

pub(in crate::os) const NATIVES: Natives = natives!(
    "sun/nio/ch/NativeSocketAddress",
    [
        ("AFINET", "()I", |_: &mut Env| libc::AF_INET),
        ("AFINET6", "()I", |_: &mut Env| libc::AF_INET6),
        ("offsetFamily", "()I", |_: &mut Env| offset_of!(sockaddr, sa_family) as i32),
        ("offsetSin4Addr", "()I", |_: &mut Env| offset_of!(sockaddr_in, sin_addr) as i32),
        ("offsetSin4Port", "()I", |_: &mut Env| offset_of!(sockaddr_in, sin_port) as i32),
        ("offsetSin6Addr", "()I", |_: &mut Env| offset_of!(sockaddr_in6, sin6_addr) as i32),
        ("offsetSin6FlowInfo", "()I", |_: &mut Env| offset_of!(sockaddr_in6, sin6_flowinfo) as i32),
        ("offsetSin6Port", "()I", |_: &mut Env| offset_of!(sockaddr_in6, sin6_port) as i32),
        ("offsetSin6ScopeId", "()I", |_: &mut Env| offset_of!(sockaddr_in6, sin6_scope_id) as i32),
        ("sizeofFamily", "()I", |_: &mut Env| size_of::<libc::sa_family_t>() as i32),
        ("sizeofSockAddr4", "()I", |_: &mut Env| size_of::<sockaddr_in>() as i32),
        ("sizeofSockAddr6", "()I", |_: &mut Env| size_of::<sockaddr_in6>() as i32),
    ]
);

//! The names of access and property flags (JVMS 4.1, 4.5, 4.6, 4.7.24, 4.7.25).

use classfile::access::*;

/// What has the flags. Some bits mean one thing for each.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Class,
    Field,
    Method,
    /// A parameter, a module, or an `exports` or `opens` directive.
    Other,
    Requires,
}

/// Of a module.
const OPEN: u16 = 0x0020;

fn name(item: Item, flag: u16) -> Option<&'static str> {
    Some(match (item, flag) {
        (_, PUBLIC) => "PUBLIC",
        (_, PRIVATE) => "PRIVATE",
        (_, PROTECTED) => "PROTECTED",
        (_, STATIC) => "STATIC",
        (_, FINAL) => "FINAL",
        (Item::Class, SUPER) => "SUPER",
        (Item::Method, SYNCHRONIZED) => "SYNCHRONIZED",
        (Item::Other, OPEN) => "OPEN",
        (Item::Requires, TRANSITIVE) => "TRANSITIVE",
        (Item::Field, VOLATILE) => "VOLATILE",
        (Item::Method, BRIDGE) => "BRIDGE",
        (Item::Requires, STATIC_PHASE) => "STATIC_PHASE",
        (Item::Field, TRANSIENT) => "TRANSIENT",
        (Item::Method, VARARGS) => "VARARGS",
        (_, NATIVE) => "NATIVE",
        (_, INTERFACE) => "INTERFACE",
        (_, ABSTRACT) => "ABSTRACT",
        (_, STRICT) => "STRICT",
        (_, SYNTHETIC) => "SYNTHETIC",
        (_, ANNOTATION) => "ANNOTATION",
        (_, ENUM) => "ENUM",
        (Item::Class, MODULE) => "MODULE",
        (_, MANDATED) => "MANDATED",
        _ => return None,
    })
}

/// `ACC_PUBLIC, ACC_FINAL`, or `none`.
pub(super) fn names(item: Item, flags: u16) -> String {
    let set = (0..u16::BITS).map(|bit| 1 << bit).filter(|flag| flags & flag != 0);
    let show = |flag| name(item, flag).map_or_else(|| format!("{flag:#06x}"), |name| format!("ACC_{name}"));
    if flags == 0 { "none".to_owned() } else { set.map(show).collect::<Vec<_>>().join(", ") }
}

/// The same in brackets, to end a line with. Nothing for no flags.
pub(super) fn suffix(item: Item, flags: u16) -> String {
    if flags == 0 { String::new() } else { format!(" [{}]", names(item, flags)) }
}

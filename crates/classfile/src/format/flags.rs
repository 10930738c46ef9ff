//! Which combinations of access flags are legal (JVMS 4.1, 4.5, 4.6). The rules grew stricter with the versions.

use crate::access::*;

const VISIBILITY: u16 = PUBLIC | PRIVATE | PROTECTED;

fn since(first: u16, major: u16, flags: u16) -> u16 {
    if major >= first { flags } else { 0 }
}

pub(super) fn suit_class(flags: u16, major: u16) -> bool {
    if flags & INTERFACE != 0 {
        (flags & ABSTRACT != 0 || major < 50) && flags & (FINAL | since(49, major, SUPER | ENUM)) == 0
    } else {
        (flags & (ABSTRACT | FINAL)).count_ones() <= 1 && flags & since(49, major, ANNOTATION) == 0
    }
}

pub(super) fn suit_field(flags: u16, in_interface: bool, major: u16) -> bool {
    if in_interface {
        let ruled = VISIBILITY | STATIC | FINAL | VOLATILE | TRANSIENT | since(49, major, ENUM);
        flags & ruled == PUBLIC | STATIC | FINAL
    } else {
        (flags & VISIBILITY).count_ones() <= 1 && (flags & (FINAL | VOLATILE)).count_ones() <= 1
    }
}

pub(super) fn suit_method(flags: u16, is_constructor: bool, in_interface: bool, major: u16) -> bool {
    // `strictfp` has had no meaning since Java 17.
    let strict = if major < 61 { STRICT } else { 0 };
    let needs_body = PRIVATE | STATIC | FINAL | NATIVE | since(49, major, SYNCHRONIZED | strict);
    let forbidden = if flags & ABSTRACT != 0 { needs_body } else { 0 };
    if in_interface && major >= 52 {
        (flags & (PUBLIC | PRIVATE)).count_ones() == 1
            && flags & (forbidden | PROTECTED | FINAL | SYNCHRONIZED | NATIVE) == 0
    } else if in_interface {
        let ruled = PUBLIC | ABSTRACT | STATIC | FINAL | NATIVE | since(49, major, VISIBILITY | SYNCHRONIZED | STRICT);
        flags & ruled == PUBLIC | ABSTRACT
    } else {
        let not_for_constructors = STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | since(49, major, BRIDGE);
        (flags & VISIBILITY).count_ones() <= 1
            && flags & (if is_constructor { not_for_constructors } else { forbidden }) == 0
    }
}

//! The classes of the Vector API, whose names say what they hold, as in `Int256Vector$Int256Mask`.

use compiler::ir::Storage;
use compiler::vm::VectorClass;
use target::Target;
use vm::{Class, Kind, Link, world};

use crate::ids::Identified;

const ELEMENTS: [(&str, u8); 6] =
    [("Byte", b'B'), ("Short", b'S'), ("Int", b'I'), ("Long", b'J'), ("Float", b'F'), ("Double", b'D')];

pub(crate) fn vector_class(class: Link<Class>) -> Option<VectorClass> {
    let name = class.name.strip_prefix(b"jdk/incubator/vector/").filter(|_| class.loader.is_boot())?;
    let name = std::str::from_utf8(name).ok()?.rsplit('$').next()?;
    let (rest, letter) = ELEMENTS.iter().find_map(|&(element, letter)| Some((name.strip_prefix(element)?, letter)))?;
    let (bits, role) = ["Vector", "Mask", "Shuffle"].into_iter().find_map(|it| Some((rest.strip_suffix(it)?, it)))?;
    // Such a class is initialized only in the process that runs it, since it asks for this size.
    let size =
        if bits == "Max" { Target::native().processor().vector_size.max(8) } else { bits.parse::<u32>().ok()? / 8 };
    let element = Storage::of_descriptor(letter);
    let (lane, payload) = match role {
        "Vector" => (element, letter),
        "Mask" => (element.integral(), b'Z'),
        _ => (element.integral(), b"BSIJ"[usize::from(element.shift())]),
    };
    Some(VectorClass {
        lane,
        lanes: size >> lane.shift(),
        is_mask: role == "Mask",
        payload_offset: class.instance_fields().find(|field| field.name == "payload")?.offset,
        payload_class: world().primitive(Kind::from_letter(payload)?).array_class.get()?.id(),
    })
}

//! Finds which annotations an item has (JVMS 4.7.16). Reflection reads their values with the class library.

use crate::Result;
use crate::reader::Reader;

/// The type of each annotation in the contents of a `RuntimeVisibleAnnotations` attribute, as the index of a `Utf8`
/// constant that holds a descriptor. Stops at malformed data, which is no reason to refuse a class (JVMS 4.8).
pub fn type_indices(attribute: &[u8]) -> impl Iterator<Item = u16> {
    let mut reader = Reader::new(attribute);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| read_annotation(&mut reader, |_, _| ()).ok())
}

/// Each annotation's type as in [`type_indices`], and those of its elements that are constants or enum constants: the
/// index of the element's name, and that of the constant or of the enum constant's name.
pub fn with_constants(attribute: &[u8]) -> impl Iterator<Item = (u16, Vec<(u16, u16)>)> {
    let mut reader = Reader::new(attribute);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| {
        let mut elements = Vec::new();
        Some((read_annotation(&mut reader, |name, value| elements.push((name, value))).ok()?, elements))
    })
}

/// Values that are still to be skipped: an annotation's named ones, or an array's.
struct Pending {
    count: u16,
    named: bool,
}

/// Keeps its own stack, since hostile values nest deeper than a thread's stack reaches.
fn read_annotation(reader: &mut Reader, mut on_constant: impl FnMut(u16, u16)) -> Result<u16> {
    let type_index = reader.u16()?;
    let mut current = Pending { count: reader.u16()?, named: true };
    let mut enclosing = Vec::new();
    loop {
        while current.count == 0 {
            let Some(outer) = enclosing.pop() else { return Ok(type_index) };
            current = outer;
        }
        current.count -= 1;
        let name = if current.named { reader.u16()? } else { 0 };
        match reader.u8()? {
            tag @ (b'@' | b'[') => {
                let named = tag == b'@';
                if named {
                    reader.u16()?;
                }
                enclosing.push(std::mem::replace(&mut current, Pending { count: reader.u16()?, named }));
            }
            tag => {
                let value = if tag == b'e' { reader.u32()? as u16 } else { reader.u16()? };
                if enclosing.is_empty() {
                    on_constant(name, value);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_nested_values_and_stops_at_a_cut() {
        let with_array_of_annotations = [0, 7, 0, 1, 0, 9, b'[', 0, 2, b'@', 0, 8, 0, 0, b'e', 0, 1, 0, 2];
        let attribute = [&[0, 2][..], &with_array_of_annotations, &[0, 5, 0, 0]].concat();
        assert_eq!(type_indices(&attribute).collect::<Vec<_>>(), [7, 5]);
        assert_eq!(type_indices(&attribute[..attribute.len() - 1]).collect::<Vec<_>>(), [7]);
    }

    #[test]
    fn finds_the_constants_of_the_outermost_annotation() {
        let attribute = [0, 1, 0, 7, 0, 3, 0, 1, b'I', 0, 2, 0, 3, b'[', 0, 1, b'I', 0, 4, 0, 5, b'e', 0, 6, 0, 8];
        assert_eq!(with_constants(&attribute).collect::<Vec<_>>(), [(7, vec![(1, 2), (5, 8)])]);
    }
}

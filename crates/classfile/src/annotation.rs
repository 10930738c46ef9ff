//! Finds which annotations an item has (JVMS 4.7.16). Their values are the class library's business.

use crate::Result;
use crate::reader::Reader;

/// The type of each annotation in the contents of a `RuntimeVisibleAnnotations` attribute, as the index of a `Utf8`
/// constant that holds a descriptor. Stops at malformed data, which is no reason to refuse a class (JVMS 4.8).
pub fn type_indices(attribute: &[u8]) -> impl Iterator<Item = u16> {
    let mut reader = Reader::new(attribute);
    let count = reader.u16().unwrap_or(0);
    (0..count).map_while(move |_| read_annotation(&mut reader).ok())
}

/// Values that are still to be skipped: an annotation's named ones, or an array's.
struct Pending {
    count: u16,
    named: bool,
}

/// Keeps its own stack, since hostile values nest deeper than a thread's stack reaches.
fn read_annotation(reader: &mut Reader) -> Result<u16> {
    let type_index = reader.u16()?;
    let mut current = Pending { count: reader.u16()?, named: true };
    let mut enclosing = Vec::new();
    loop {
        while current.count == 0 {
            let Some(outer) = enclosing.pop() else { return Ok(type_index) };
            current = outer;
        }
        current.count -= 1;
        if current.named {
            reader.u16()?;
        }
        match reader.u8()? {
            tag @ (b'@' | b'[') => {
                let named = tag == b'@';
                if named {
                    reader.u16()?;
                }
                enclosing.push(std::mem::replace(&mut current, Pending { count: reader.u16()?, named }));
            }
            b'e' => _ = reader.u32()?,
            _ => _ = reader.u16()?,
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
}

//! Field and method descriptors (JVMS 4.3), taken apart in place.
//!
//! These functions expect what the format check accepts. On other bytes their answer means nothing, but they return.

use crate::mutf8;

/// A type as the machine sees it. The primitives are numbered as in `newarray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    Boolean = 4,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
    Reference,
    Void,
}

impl Kind {
    pub const PRIMITIVES: [Kind; 8] =
        [Kind::Boolean, Kind::Char, Kind::Float, Kind::Double, Kind::Byte, Kind::Short, Kind::Int, Kind::Long];

    /// The kind of a descriptor that starts with `letter`.
    pub const fn from_letter(letter: u8) -> Option<Kind> {
        Some(match letter {
            b'Z' => Kind::Boolean,
            b'C' => Kind::Char,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            b'B' => Kind::Byte,
            b'S' => Kind::Short,
            b'I' => Kind::Int,
            b'J' => Kind::Long,
            b'L' | b'[' => Kind::Reference,
            b'V' => Kind::Void,
            _ => return None,
        })
    }

    /// The kind of a field descriptor or a return descriptor.
    pub fn of(descriptor: &[u8]) -> Kind {
        descriptor.first().and_then(|&letter| Kind::from_letter(letter)).unwrap_or(Kind::Void)
    }

    /// The element kind that the operand of `newarray` stands for.
    pub fn from_array_type(operand: u8) -> Option<Kind> {
        Kind::PRIMITIVES.get(usize::from(operand).wrapping_sub(Kind::Boolean as usize)).copied()
    }

    /// The letter in descriptors.
    pub const fn letter(self) -> u8 {
        b"ZCFDBSIJLV"[self as usize - Kind::Boolean as usize]
    }

    /// The keyword in Java source, or `object`.
    pub const fn name(self) -> &'static str {
        ["boolean", "char", "float", "double", "byte", "short", "int", "long", "object", "void"]
            [self as usize - Kind::Boolean as usize]
    }

    /// The bytes that a field or an array element takes. References are compressed.
    pub const fn size(self) -> usize {
        match self {
            Kind::Void => 0,
            Kind::Boolean | Kind::Byte => 1,
            Kind::Char | Kind::Short => 2,
            Kind::Int | Kind::Float | Kind::Reference => 4,
            Kind::Long | Kind::Double => 8,
        }
    }

    /// The slots that a value takes among the locals or on the operand stack.
    pub const fn slots(self) -> usize {
        match self {
            Kind::Void => 0,
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }

    /// The kind of a value on the operand stack, where the small integers are `int`.
    pub const fn on_stack(self) -> Kind {
        match self {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short => Kind::Int,
            other => other,
        }
    }
}

/// The field descriptors of a method's parameters.
#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let element = self.rest.iter().position(|&byte| byte != b'[')?;
        let last = match self.rest[element] {
            b')' => return None,
            b'L' => self.rest.iter().position(|&byte| byte == b';')?,
            _ => element,
        };
        self.rest.split_off(..=last)
    }
}

pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters { rest: method.get(1..).unwrap_or_default() }
}

pub fn parameter_kinds(method: &[u8]) -> impl Iterator<Item = Kind> + Clone {
    parameters(method).map(Kind::of)
}

/// The slots that the parameters take, without a receiver.
pub fn parameter_slots(method: &[u8]) -> usize {
    parameter_kinds(method).map(Kind::slots).sum()
}

/// The return descriptor: `V` or a field descriptor.
pub fn return_type(method: &[u8]) -> &[u8] {
    // A class name may hold a parenthesis, so searching for one would not do.
    let mut parameters = parameters(method);
    parameters.by_ref().for_each(drop);
    parameters.rest.get(1..).unwrap_or_default()
}

pub fn return_kind(method: &[u8]) -> Kind {
    Kind::of(return_type(method))
}

/// The package of an internal class name, with slashes. That of the unnamed package is empty.
pub fn package_name(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// The name by which a `Class` constant refers to this type: `a/B` for `La/B;`, and the descriptor itself for an array.
/// `None` for a primitive.
pub fn class_name(field: &[u8]) -> Option<&[u8]> {
    match field {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(field),
        _ => None,
    }
}

/// The number of dimensions, which is 0 if the type is not an array.
pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

/// A method as error messages quote it: `int java.lang.String.indexOf(int, int)`. The class may be empty.
pub fn method_source_name(class: &str, name: &str, method: &[u8]) -> String {
    let parameters: Vec<_> = parameters(method).map(source_name).collect();
    let dot = if class.is_empty() { "" } else { "." };
    format!("{} {class}{dot}{name}({})", source_name(return_type(method)), parameters.join(", "))
}

/// The type as Java source writes it, such as `java.lang.String[]`.
pub fn source_name(field: &[u8]) -> String {
    let dimensions = dimensions(field);
    let element = &field[dimensions..];
    let name = match class_name(element) {
        Some(name) => mutf8::to_str(name).replace('/', "."),
        None => Kind::of(element).name().to_owned(),
    };
    name + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_a_method_descriptor_apart() {
        let method = b"(J[[ILa)b;[La;)La)c;";
        assert_eq!(parameters(method).map(source_name).collect::<Vec<_>>(), ["long", "int[][]", "a)b", "a[]"]);
        assert_eq!(parameter_slots(method), 5);
        assert_eq!(return_type(method), b"La)c;");
    }
}

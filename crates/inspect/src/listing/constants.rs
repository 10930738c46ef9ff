//! Constants as text. An index that names nothing of the right kind shows as `#INDEX?`.

use classfile::{Constant, ConstantPool, mutf8, printable};

pub(super) fn text(bytes: &[u8]) -> String {
    printable(&mutf8::to_str(bytes)).into_owned()
}

/// As Java source writes a string or a character.
pub(super) fn literal(quote: char, units: impl Iterator<Item = u16>) -> String {
    let mut inside = String::new();
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok('\n') => inside += "\\n",
            Ok('\r') => inside += "\\r",
            Ok('\t') => inside += "\\t",
            Ok(character) if character == quote || character == '\\' => inside.extend(['\\', character]),
            Ok(character) => inside.push(character),
            Err(lone) => inside += &format!("\\u{:04x}", lone.unpaired_surrogate()),
        }
    }
    format!("{quote}{}{quote}", printable(&inside))
}

fn invalid(index: u16) -> String {
    format!("#{index}?")
}

#[derive(Clone, Copy)]
pub(super) struct Pool<'a>(pub(super) &'a ConstantPool<'a>);

impl Pool<'_> {
    pub(super) fn utf8(self, index: u16) -> String {
        self.0.utf8(index).map_or_else(|_| invalid(index), text)
    }

    pub(super) fn string(self, index: u16) -> String {
        self.0.utf8(index).map_or_else(|_| invalid(index), |bytes| literal('"', mutf8::units(bytes)))
    }

    /// A field descriptor, as Java source writes the type.
    pub(super) fn source_type(self, index: u16) -> String {
        self.0.utf8(index).map_or_else(|_| invalid(index), super::source_type)
    }

    pub(super) fn class(self, index: u16) -> String {
        match self.0.class_name(index) {
            Ok(array @ [b'[', ..]) => super::source_type(array),
            Ok(name) => text(name).replace('/', "."),
            Err(_) => invalid(index),
        }
    }

    /// `name(I)V` for a method, and `name: int` for a field.
    pub(super) fn name_and_type(self, index: u16) -> String {
        match self.0.name_and_type(index) {
            Ok((name, method @ [b'(', ..])) => text(name) + &text(method),
            Ok((name, field)) => format!("{}: {}", text(name), super::source_type(field)),
            Err(_) => invalid(index),
        }
    }

    fn member(self, index: u16) -> String {
        match self.0.get(index) {
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type } => {
                format!("{}.{}", self.class(class), self.name_and_type(name_and_type))
            }
            _ => invalid(index),
        }
    }

    /// A constant of any kind.
    pub(super) fn any(self, index: u16) -> String {
        match self.0.get(index) {
            Constant::Unusable => invalid(index),
            Constant::Utf8(_) => self.string(index),
            Constant::Integer(value) => value.to_string(),
            Constant::Float(value) => format!("{value:?}f"),
            Constant::Long(value) => format!("{value}L"),
            Constant::Double(value) => format!("{value:?}"),
            Constant::Class { .. } => self.class(index),
            Constant::String { text } => self.string(text),
            Constant::Field { .. } | Constant::Method { .. } | Constant::InterfaceMethod { .. } => self.member(index),
            Constant::NameAndType { .. } => self.name_and_type(index),
            Constant::MethodHandle { kind, member } => format!("{kind:?} {}", self.member(member)),
            Constant::MethodType { descriptor } => self.utf8(descriptor),
            Constant::Dynamic { bootstrap_method, name_and_type }
            | Constant::InvokeDynamic { bootstrap_method, name_and_type } => {
                format!("{} from bootstrap {bootstrap_method}", self.name_and_type(name_and_type))
            }
            Constant::Module { name } | Constant::Package { name } => self.utf8(name).replace('/', "."),
        }
    }
}

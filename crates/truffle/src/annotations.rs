//! Reads the annotations of a member.

use classfile::annotation;
use vm::meta::{Annotations, Constant};
use vm::{Class, Link};

pub(crate) struct Annotation {
    holder: Link<Class>,
    type_index: u16,
    elements: Vec<(u16, u16)>,
}

pub(crate) fn of(holder: Link<Class>, annotations: Annotations) -> impl Iterator<Item = Annotation> {
    let found: Vec<_> = annotation::with_constants(&annotations.declaration).collect();
    found.into_iter().map(move |(type_index, elements)| Annotation { holder, type_index, elements })
}

impl Annotation {
    /// Nothing has checked the indices in an annotation.
    fn constant(&self, index: u16) -> Option<Constant> {
        (usize::from(index) < self.holder.constant_count()).then(|| self.holder.constant(index))
    }

    fn text(&self, index: u16) -> Option<&[u8]> {
        if let Constant::Utf8(text) = self.constant(index)? { Some(text.kept_by(&self.holder)) } else { None }
    }

    /// The name of its type below `com/oracle/truffle/api/`, if it is there.
    pub(crate) fn truffle_name(&self) -> Option<&[u8]> {
        self.text(self.type_index)?.strip_prefix(b"Lcom/oracle/truffle/api/")?.strip_suffix(b";")
    }

    fn element(&self, name: &str) -> Option<u16> {
        self.elements.iter().find(|element| self.text(element.0) == Some(name.as_bytes())).map(|element| element.1)
    }

    pub(crate) fn int(&self, name: &str) -> Option<i32> {
        if let Constant::Integer(value) = self.constant(self.element(name)?)? { Some(value) } else { None }
    }

    pub(crate) fn enum_name(&self, name: &str) -> Option<&[u8]> {
        self.text(self.element(name)?)
    }
}

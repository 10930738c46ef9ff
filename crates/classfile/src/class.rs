//! A parsed class file (JVMS 4).
//!
//! Names of the class and its members are given both as bytes and as constant indices. Every other `u16` that is not
//! a set of flags or a count is a constant index, and 0 there means "none".

use crate::{Attributes, Bci, ConstantPool, Module, Table, access};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    /// Java 1.0.
    pub const OLDEST_MAJOR: u16 = 45;
    /// Java 25.
    pub const NEWEST_MAJOR: u16 = 69;
    /// The minor version of a class that uses preview features.
    pub const PREVIEW_MINOR: u16 = 0xffff;

    pub fn is_preview(self) -> bool {
        self.major >= 56 && self.minor == Self::PREVIEW_MINOR
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    pub version: Version,
    pub constants: ConstantPool<'a>,
    pub access: u16,
    /// `SYNTHETIC` if an attribute says so, as it did before that flag existed (JVMS 4.7.8).
    pub implied_access: u16,
    pub this_class: u16,
    pub super_class: u16,
    /// The internal name, such as `java/lang/String`.
    pub name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    pub interfaces: Table<'a, u16>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
    pub source_file: u16,
    pub signature: u16,
    pub inner_classes: Table<'a, InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub nest_host: u16,
    pub nest_members: Table<'a, u16>,
    /// Present if the class is sealed.
    pub permitted_subclasses: Option<Table<'a, u16>>,
    /// Present if the class has a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    pub annotations: Annotations<'a>,
    /// Present in a `module-info` class.
    pub module: Option<Module<'a>>,
    pub attributes: Attributes<'a>,
}

impl ClassFile<'_> {
    pub fn is_interface(&self) -> bool {
        self.access & access::INTERFACE != 0
    }
}

/// The contents of the runtime-visible annotation attributes, which the class library parses itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations<'a> {
    /// `RuntimeVisibleAnnotations`. See [`crate::annotation::type_indices`].
    pub declaration: Option<&'a [u8]>,
    /// `RuntimeVisibleTypeAnnotations`.
    pub types: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct Field<'a> {
    pub access: u16,
    /// `SYNTHETIC` if an attribute says so, as it did before that flag existed (JVMS 4.7.8).
    pub implied_access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub name_index: u16,
    pub descriptor_index: u16,
    /// Always 0 for an instance field, whose `ConstantValue` is to be ignored (JVMS 4.7.2).
    pub constant_value: u16,
    pub signature: u16,
    pub annotations: Annotations<'a>,
    pub attributes: Attributes<'a>,
}

impl Field<'_> {
    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Method<'a> {
    pub access: u16,
    /// `SYNTHETIC` if an attribute says so, as it did before that flag existed (JVMS 4.7.8).
    pub implied_access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub name_index: u16,
    pub descriptor_index: u16,
    pub code: Option<Code<'a>>,
    /// The classes of the `throws` clause.
    pub exceptions: Table<'a, u16>,
    pub signature: u16,
    pub parameters: Option<Table<'a, MethodParameter>>,
    pub annotations: Annotations<'a>,
    /// The contents of `RuntimeVisibleParameterAnnotations`.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The contents of `AnnotationDefault`.
    pub annotation_default: Option<&'a [u8]>,
    pub attributes: Attributes<'a>,
}

impl Method<'_> {
    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    /// Between 1 and 65,535 bytes.
    pub bytes: &'a [u8],
    pub exception_table: Table<'a, ExceptionHandler>,
    /// The contents of `StackMapTable`, with its count.
    pub stack_map_table: Option<&'a [u8]>,
    pub attributes: Attributes<'a>,
    /// Each of these attributes may occur many times, so they are found again by the index of their name.
    pub(crate) line_numbers_name: u16,
    pub(crate) local_variables_name: u16,
    pub(crate) local_variable_types_name: u16,
}

impl<'a> Code<'a> {
    /// The rows of every `LineNumberTable`, in the file's order.
    pub fn line_numbers(&self) -> impl Iterator<Item = LineNumber> + use<'a> {
        self.rows(self.line_numbers_name)
    }

    /// The rows of every `LocalVariableTable`, in the file's order.
    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable> + use<'a> {
        self.rows(self.local_variables_name)
    }

    /// The rows of every `LocalVariableTypeTable`, whose descriptors are signatures.
    pub fn local_variable_types(&self) -> impl Iterator<Item = LocalVariable> + use<'a> {
        self.rows(self.local_variable_types_name)
    }

    fn rows<T: crate::Row>(&self, name_index: u16) -> impl Iterator<Item = T> + use<'a, T> {
        let tables = self.attributes.iter().filter(move |attribute| attribute.name_index == name_index);
        tables.flat_map(|attribute| Table::<T>::new(attribute.data.get(2..).unwrap_or_default()).iter())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: Bci,
    /// Exclusive.
    pub end: Bci,
    pub handler: Bci,
    /// 0 catches everything.
    pub catch_type: u16,
}

impl ExceptionHandler {
    pub fn covers(&self, bci: Bci) -> bool {
        self.start <= bci && bci < self.end
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    pub start: Bci,
    pub line: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: Bci,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InnerClass {
    pub inner_class: u16,
    pub outer_class: u16,
    pub name: u16,
    pub access: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    /// A `NameAndType`, or 0 in an initializer.
    pub method: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: u16,
    pub access: u16,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name_index: u16,
    pub descriptor_index: u16,
    pub signature: u16,
    pub annotations: Annotations<'a>,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    /// A `MethodHandle`.
    pub method: u16,
    pub arguments: Table<'a, u16>,
}

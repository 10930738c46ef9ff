//! The constant pool (JVMS 4.4).

use crate::error::ensure;
use crate::reader::Reader;
use crate::{Error, Result};

/// One constant. Every `u16` is the index of another constant, but for `bootstrap_method`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, and the index after a `Long` or a `Double`.
    Unusable,
    /// Modified UTF-8.
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        text: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: ReferenceKind,
        member: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap_method: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap_method: u16,
        name_and_type: u16,
    },
    Module {
        name: u16,
    },
    Package {
        name: u16,
    },
}

impl Constant<'_> {
    /// Whether `ldc` or a bootstrap method can take it as a value.
    pub fn is_loadable(self) -> bool {
        use Constant::*;
        let is_number = matches!(self, Integer(_) | Float(_) | Long(_) | Double(_));
        is_number
            || matches!(self, Class { .. } | String { .. } | MethodHandle { .. } | MethodType { .. } | Dynamic { .. })
    }
}

/// What a method handle does with its member (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_u8(number: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(number).wrapping_sub(1)).copied()
    }
}

/// The names behind a field or method constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    entries: Vec<Constant<'a>>,
}

impl<'a> ConstantPool<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        ensure!(count >= 1, "Illegal constant pool size {count}");
        let mut entries = Vec::with_capacity(count.min(reader.rest().len()));
        entries.push(Constant::Unusable);
        while entries.len() < count {
            let index = entries.len();
            let constant = Self::read_constant(reader, index)?;
            entries.push(constant);
            if matches!(constant, Constant::Long(_) | Constant::Double(_)) {
                ensure!(index + 1 < count, "Invalid constant pool entry {index}");
                entries.push(Constant::Unusable);
            }
        }
        Ok(ConstantPool { entries })
    }

    /// How many bytes the pool at the start of `bytes` takes, with its count.
    pub fn size(bytes: &'a [u8]) -> Option<usize> {
        let mut reader = Reader::new(bytes);
        Self::read(&mut reader).ok().map(|_| bytes.len() - reader.rest().len())
    }

    #[inline]
    fn read_constant(reader: &mut Reader<'a>, index: usize) -> Result<Constant<'a>> {
        Ok(match reader.u8()? {
            1 => {
                let length = reader.u16()?;
                Constant::Utf8(reader.bytes(length.into())?)
            }
            3 => Constant::Integer(reader.u32()?.cast_signed()),
            4 => Constant::Float(f32::from_bits(reader.u32()?)),
            5 => Constant::Long(reader.u64()?.cast_signed()),
            6 => Constant::Double(f64::from_bits(reader.u64()?)),
            7 => Constant::Class { name: reader.u16()? },
            8 => Constant::String { text: reader.u16()? },
            9 => Constant::Field { class: reader.u16()?, name_and_type: reader.u16()? },
            10 => Constant::Method { class: reader.u16()?, name_and_type: reader.u16()? },
            11 => Constant::InterfaceMethod { class: reader.u16()?, name_and_type: reader.u16()? },
            12 => Constant::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
            15 => {
                let kind = ReferenceKind::from_u8(reader.u8()?).ok_or_else(|| {
                    Error::format(format_args!("Bad method handle kind at constant pool index {index}"))
                })?;
                Constant::MethodHandle { kind, member: reader.u16()? }
            }
            16 => Constant::MethodType { descriptor: reader.u16()? },
            17 => Constant::Dynamic { bootstrap_method: reader.u16()?, name_and_type: reader.u16()? },
            18 => Constant::InvokeDynamic { bootstrap_method: reader.u16()?, name_and_type: reader.u16()? },
            19 => Constant::Module { name: reader.u16()? },
            20 => Constant::Package { name: reader.u16()? },
            tag => return Err(Error::format(format_args!("Unknown constant tag {tag}"))),
        })
    }

    /// Every constant at its index, the unusable ones too.
    pub fn entries(&self) -> &[Constant<'a>] {
        &self.entries
    }

    /// The constant at `index`, which is `Unusable` if there is none.
    #[inline]
    pub fn get(&self, index: u16) -> Constant<'a> {
        self.entries.get(usize::from(index)).copied().unwrap_or(Constant::Unusable)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Utf8(text) => Ok(text),
            _ => Err(invalid_index(index)),
        }
    }

    /// The internal name of a `Class` constant, which is a descriptor if the class is an array.
    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Class { name } => self.utf8(name),
            _ => Err(invalid_index(index)),
        }
    }

    pub fn package_name(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Package { name } => self.utf8(name),
            _ => Err(invalid_index(index)),
        }
    }

    pub fn module_name(&self, index: u16) -> Result<&'a [u8]> {
        match self.get(index) {
            Constant::Module { name } => self.utf8(name),
            _ => Err(invalid_index(index)),
        }
    }

    /// The name and the descriptor.
    pub fn name_and_type(&self, index: u16) -> Result<(&'a [u8], &'a [u8])> {
        match self.get(index) {
            Constant::NameAndType { name, descriptor } => Ok((self.utf8(name)?, self.utf8(descriptor)?)),
            _ => Err(invalid_index(index)),
        }
    }

    /// The descriptor of a field, method or call site, or of the value that `ldc` makes of the constant.
    pub fn descriptor(&self, index: u16) -> Result<&'a [u8]> {
        Ok(match self.get(index) {
            Constant::Integer(_) => b"I",
            Constant::Float(_) => b"F",
            Constant::Long(_) => b"J",
            Constant::Double(_) => b"D",
            Constant::Class { .. } => b"Ljava/lang/Class;",
            Constant::String { .. } => b"Ljava/lang/String;",
            Constant::MethodHandle { .. } => b"Ljava/lang/invoke/MethodHandle;",
            Constant::MethodType { .. } => b"Ljava/lang/invoke/MethodType;",
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => self.name_and_type(name_and_type)?.1,
            _ => return Err(invalid_index(index)),
        })
    }

    /// The names behind a `Field`, `Method` or `InterfaceMethod` constant.
    pub fn member(&self, index: u16) -> Result<MemberRef<'a>> {
        match self.get(index) {
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type } => {
                let (name, descriptor) = self.name_and_type(name_and_type)?;
                Ok(MemberRef { class: self.class_name(class)?, name, descriptor })
            }
            _ => Err(invalid_index(index)),
        }
    }
}

#[cold]
pub(crate) fn invalid_index(index: u16) -> Error {
    Error::format(format_args!("Invalid constant pool index {index}"))
}

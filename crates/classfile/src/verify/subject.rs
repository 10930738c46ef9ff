//! The verifier's view of a class. It is not a [`ClassFile`], because a VM verifies long after it dropped the bytes.

use crate::constant::invalid_index;
use crate::{Bci, ClassFile, Constant, ConstantPool, ExceptionHandler, MemberRef, Method, Result};

/// A class that has passed the format check.
#[derive(Clone, Debug)]
pub struct Subject<'a> {
    pub major_version: u16,
    /// The name by which the class's own constants refer to it.
    pub name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    pub interfaces: Vec<&'a [u8]>,
    /// The name and descriptor of each field that it declares.
    pub fields: Vec<(&'a [u8], &'a [u8])>,
    /// By constant index.
    pub operands: Vec<Operand<'a>>,
    pub bodies: Vec<Body<'a>>,
}

/// What an instruction gets when it names a constant.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// No instruction may name it.
    None,
    Class(&'a [u8]),
    /// Any other loadable constant, with the descriptor of its type.
    Value(&'a [u8]),
    Field(MemberRef<'a>),
    Method(MemberRef<'a>),
    InterfaceMethod(MemberRef<'a>),
    CallSite {
        name: &'a [u8],
        descriptor: &'a [u8],
    },
}

/// A method that has code.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_static: bool,
    pub max_locals: u16,
    pub max_stack: u16,
    /// The `site` of an `invokedynamic` may hold anything.
    pub bytes: &'a [u8],
    pub handlers: Vec<ExceptionHandler>,
    /// The contents of `StackMapTable`, or nothing.
    pub stack_map_table: &'a [u8],
    /// The start and length of each entry in the `LocalVariableTable`.
    pub local_scopes: Vec<(Bci, u16)>,
}

impl<'a> Subject<'a> {
    pub fn of(class: &ClassFile<'a>) -> Result<Self> {
        let pool = &class.constants;
        Ok(Subject {
            major_version: class.version.major,
            name: class.name,
            super_name: class.super_name,
            interfaces: class.interfaces.iter().map(|index| pool.class_name(index)).collect::<Result<_>>()?,
            fields: class.fields.iter().map(|field| (field.name, field.descriptor)).collect(),
            operands: (0..pool.entries().len()).map(|index| Operand::of(pool, index as u16)).collect::<Result<_>>()?,
            bodies: class.methods.iter().filter_map(Body::of).collect(),
        })
    }

    pub(super) fn operand(&self, index: u16) -> Operand<'a> {
        self.operands.get(usize::from(index)).copied().unwrap_or(Operand::None)
    }

    pub(super) fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        if let Operand::Class(name) = self.operand(index) { Ok(name) } else { Err(invalid_index(index)) }
    }

    pub(super) fn member(&self, index: u16) -> Result<MemberRef<'a>> {
        match self.operand(index) {
            Operand::Field(member) | Operand::Method(member) | Operand::InterfaceMethod(member) => Ok(member),
            _ => Err(invalid_index(index)),
        }
    }

    pub(super) fn descriptor(&self, index: u16) -> Result<&'a [u8]> {
        match self.operand(index) {
            Operand::Class(_) => Ok(b"Ljava/lang/Class;"),
            Operand::Value(descriptor) | Operand::CallSite { descriptor, .. } => Ok(descriptor),
            _ => Ok(self.member(index)?.descriptor),
        }
    }
}

impl<'a> Operand<'a> {
    fn of(pool: &ConstantPool<'a>, index: u16) -> Result<Self> {
        Ok(match pool.get(index) {
            Constant::Class { name } => Operand::Class(pool.utf8(name)?),
            Constant::Field { .. } => Operand::Field(pool.member(index)?),
            Constant::Method { .. } => Operand::Method(pool.member(index)?),
            Constant::InterfaceMethod { .. } => Operand::InterfaceMethod(pool.member(index)?),
            Constant::InvokeDynamic { name_and_type, .. } => {
                let (name, descriptor) = pool.name_and_type(name_and_type)?;
                Operand::CallSite { name, descriptor }
            }
            constant if constant.is_loadable() => Operand::Value(pool.descriptor(index)?),
            _ => Operand::None,
        })
    }
}

impl<'a> Body<'a> {
    fn of(method: &Method<'a>) -> Option<Self> {
        let code = method.code.as_ref()?;
        Some(Body {
            name: method.name,
            descriptor: method.descriptor,
            is_static: method.is_static(),
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            bytes: code.bytes,
            handlers: code.exception_table.iter().collect(),
            stack_map_table: code.stack_map_table.unwrap_or_default(),
            local_scopes: code.local_variables().map(|local| (local.start, local.length)).collect(),
        })
    }
}
